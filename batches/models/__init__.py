from batches.models.batch import Batch, Reader, SkippedRows, Status
from batches.models.upload import Upload

__all__ = ["Batch", "Reader", "SkippedRows", "Status", "Upload"]
