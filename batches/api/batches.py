from typing import Annotated

from django.http import StreamingHttpResponse
from ninja import Body, Query, Router, Status

from batches.api.bodies import described, with_file
from batches.inputs import ArchiveInput, BatchFilter, BatchInput, FileInput
from batches.operations import control, corrections, create, sample
from batches.operations.corrections import Corrected
from batches.reports import batches, deliveries, preview, results
from batches.reports.batches import BatchShape
from batches.reports.deliveries import DeliveryShape
from batches.reports.preview import Preview
from batches.transfers import attachment
from queues.access.requests import ApiRequest
from queues.api import openapi
from queues.inputs.paging import Paging
from queues.reports.bulk_actions import BulkActionShape
from queues.reports.shape import Listing

router = Router(by_alias=True, tags=["Batches"])

TABLE = openapi.download(*openapi.TABLES)
WithDependents = Annotated[bool, Query(alias="withDependents")]


class RetryingShape(BatchShape):
    retry: BulkActionShape


@router.get("/batches", response=Listing[BatchShape])
def list_batches(request: ApiRequest, wanted: Query[BatchFilter]) -> Listing[BatchShape]:
    return batches.list_batches(request.actor, None, wanted).shaped(BatchShape.of)


@router.get("/queues/{q}/batches", response=Listing[BatchShape])
def list_queue_batches(request: ApiRequest, q: str, wanted: Query[BatchFilter]) -> Listing[BatchShape]:
    return batches.list_batches(request.actor, q, wanted).shaped(BatchShape.of)


@router.post(
    "/queues/{q}/batches", response={201: BatchShape, 202: BatchShape}, openapi_extra=described(BatchInput)
)
def create_batch(request: ApiRequest, q: str) -> Status[BatchShape]:
    batch = create.create_batch(request.actor, q, *with_file(request, BatchInput), request.creation_id)
    return Status(202 if batch.reader else 201, BatchShape.of(batch))


@router.post("/queues/{q}/batches/preview", response=Preview, openapi_extra=described(BatchInput))
def preview_batch(request: ApiRequest, q: str) -> Preview:
    return preview.preview_file(request.actor, q, *with_file(request, BatchInput))


@router.post(
    "/queues/{q}/batches/problems.csv", openapi_extra=described(BatchInput) | openapi.download("text/csv")
)
def download_problems(request: ApiRequest, q: str) -> StreamingHttpResponse:
    return attachment(preview.file_problems(request.actor, q, *with_file(request, BatchInput)))


@router.post("/batches/sample", response={201: BatchShape})
def run_sample_batch(request: ApiRequest) -> Status[BatchShape]:
    return Status(201, BatchShape.of(sample.run_sample_batch(request.actor, request.creation_id)))


@router.get("/batches/{batch_id}", response=BatchShape)
def get_batch(request: ApiRequest, batch_id: str) -> BatchShape:
    return BatchShape.of(batches.get_batch(request.actor, batch_id))


@router.get("/batches/{batch_id}/again", response=batches.Again)
def get_settings_to_run_again(request: ApiRequest, batch_id: str) -> batches.Again:
    return batches.again(request.actor, batch_id)


@router.delete("/batches/{batch_id}", response=BatchShape)
def delete_batch(request: ApiRequest, batch_id: str, with_dependents: WithDependents = False) -> BatchShape:
    return BatchShape.of(control.delete_batch(request.actor, batch_id, with_dependents=with_dependents))


@router.post("/batches/{batch_id}/stop", response=BatchShape)
def stop_batch(request: ApiRequest, batch_id: str, with_dependents: WithDependents = False) -> BatchShape:
    return BatchShape.of(control.stop_batch(request.actor, batch_id, with_dependents=with_dependents))


@router.post("/batches/{batch_id}/pause", response=BatchShape)
def pause_batch(request: ApiRequest, batch_id: str) -> BatchShape:
    return BatchShape.of(control.pause_batch(request.actor, batch_id))


@router.post("/batches/{batch_id}/resume", response=BatchShape)
def resume_batch(request: ApiRequest, batch_id: str) -> BatchShape:
    return BatchShape.of(control.resume_batch(request.actor, batch_id))


@router.post("/batches/{batch_id}/archive", response=BatchShape)
def archive_batch(request: ApiRequest, batch_id: str, body: Body[ArchiveInput]) -> BatchShape:
    return BatchShape.of(control.archive_batch(request.actor, batch_id, archived=body.archived))


@router.post("/batches/{batch_id}/unarchive", response=BatchShape)
def unarchive_batch(request: ApiRequest, batch_id: str) -> BatchShape:
    return BatchShape.of(control.archive_batch(request.actor, batch_id, archived=False))


@router.post("/batches/{batch_id}/retry-failed", response=RetryingShape)
def retry_failed(request: ApiRequest, batch_id: str) -> RetryingShape:
    batch, action = corrections.retry_failed(request.actor, batch_id, request.creation_id)
    return RetryingShape(**dict(BatchShape.of(batch)), retry=BulkActionShape.of(action))


@router.post("/batches/{batch_id}/corrections", response=Corrected, openapi_extra=described(FileInput))
def correct_rows(request: ApiRequest, batch_id: str) -> Corrected:
    return corrections.correct_rows(request.actor, batch_id, *with_file(request, FileInput))


@router.get("/batches/{batch_id}/results.{form}", openapi_extra=TABLE)
def download_results(request: ApiRequest, batch_id: str, form: results.Format) -> StreamingHttpResponse:
    return attachment(results.results(request.actor, batch_id, form))


@router.get("/batches/{batch_id}/failed.{form}", openapi_extra=TABLE)
def download_failed_rows(request: ApiRequest, batch_id: str, form: results.Format) -> StreamingHttpResponse:
    return attachment(results.failed_rows(request.actor, batch_id, form))


@router.get("/batches/{batch_id}/skipped.csv", openapi_extra=openapi.download("text/csv"))
def download_skipped_rows(request: ApiRequest, batch_id: str) -> StreamingHttpResponse:
    return attachment(results.skipped(request.actor, batch_id))


@router.get("/batches/{batch_id}/deliveries", response=Listing[DeliveryShape])
def list_deliveries(request: ApiRequest, batch_id: str, paging: Query[Paging]) -> Listing[DeliveryShape]:
    return deliveries.list_deliveries(request.actor, batch_id, paging).shaped(DeliveryShape.of)


@router.post("/batches/{batch_id}/deliveries/{webhook_id}/redeliver", response=DeliveryShape)
def redeliver(request: ApiRequest, batch_id: str, webhook_id: str) -> DeliveryShape:
    return DeliveryShape.of(control.redeliver(request.actor, batch_id, webhook_id))
