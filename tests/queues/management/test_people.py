from io import StringIO

import pytest
from django.core.management import call_command

from queues.access import tokens
from queues.errors import Invalid, NotFound, Unauthorized


def run(*arguments):
    call_command(*arguments, stdout=(out := StringIO()))
    return out.getvalue().splitlines()


def test_a_script_sets_up_a_user_and_takes_it_all_back(db):
    run("users", "create", "operator", "--password", "pw")
    run("folders", "create", "Finance/Payables")
    run("roles", "grant", "operator", "operator", "Finance")
    assert run("roles", "list") == ["operator\toperator\tFinance"]
    bearer = f"Bearer {run('token', 'create', 'operator', '--name', 'script')[-1]}"
    assert tokens.authenticate(bearer).name == "operator"
    token_id, *facts = run("token", "list")[-1].split("\t")
    assert facts[:2] == ["operator", "script"]
    run("token", "revoke", token_id)
    run("roles", "revoke", "operator", "operator", "Finance")
    assert run("roles", "list") == []
    with pytest.raises(Unauthorized):
        tokens.authenticate(bearer)
    with pytest.raises(NotFound, match="no user"):
        run("token", "create", "nobody")
    with pytest.raises(Invalid, match="viewer"):
        run("roles", "grant", "operator", "owner", "Finance")
