from collections import defaultdict
from typing import get_args

from pydantic import BaseModel

from config.api import api


def models_in(annotation, seen):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in seen:
        seen.add(annotation)
        for field in annotation.model_fields.values():
            models_in(field.annotation, seen)
    for part in get_args(annotation):
        models_in(part, seen)


def operations():
    for router in api._get_bound_routers():
        for view in router.path_operations.values():
            yield from view.operations


def test_no_two_schemas_share_a_name_which_would_let_one_replace_the_other():
    models, by_name = set(), defaultdict(list)
    for operation in operations():
        for model in (*operation.models, *operation.response_models.values()):
            models_in(model, models)
    for model in models:
        by_name[model.__name__].append(model.__module__)
    named = api.get_openapi_schema()["components"]["schemas"]
    assert "ItemShape" in by_name
    assert {name: homes for name, homes in by_name.items() if name in named and len(homes) > 1} == {}


def test_routes_have_ids_of_their_own_no_trailing_slash_and_a_described_reply():
    paths = api.get_openapi_schema()["paths"]
    routes = [route for methods in paths.values() for route in methods.values()]
    assert len({route["operationId"] for route in routes}) == len(routes)
    assert [path for path in paths if path.endswith("/")] == []
    assert [
        route["operationId"]
        for route in routes
        for status, reply in route["responses"].items()
        if status != 204 and "content" not in reply
    ] == []
