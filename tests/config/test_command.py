import pytest

from config import command
from queues.errors import NotFound
from tests.harness.servers import free_port


def test_help_lists_our_commands_and_leaves_no_data_folder(make_stack):
    stack = make_stack(empty=True)
    overview = stack.run("--help").stdout
    assert "  serve         Set up, then run" in overview
    assert "runserver" not in overview
    assert not stack.data_dir.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("QC_ALLOWED_NETWORKS", "10.0.0.0/99"),
        ("QC_SHUTDOWN_GRACE", "soon"),
        ("QC_SHUTDOWN_GRACE", "-1"),
        ("QC_DATA_DIR", f"{__file__}/data"),
        ("DATABASE_URL", "mysql://127.0.0.1/queues"),
        ("REDIS_URL", "redis://127.0.0.1:port"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(make_stack, name, value):
    done = make_stack(empty=True, env={name: value}).run("worker", check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert line.startswith(f"Error: The setting {name} can't be used")


def test_an_unreachable_database_is_reported_in_one_line(make_stack):
    url = f"postgres://queues:hidden@127.0.0.1:{free_port()}/queues"
    done = make_stack(empty=True, env={"DATABASE_URL": url}).run("serve", "--port", 0, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "Connection refused" in line
    assert "hidden" not in line


def test_a_refusal_becomes_the_exit_message(capsys):
    with pytest.raises(SystemExit, match=r"^1$"), command.failing_plainly():
        raise NotFound("There is no user named operator.")
    assert capsys.readouterr().err == "Error: There is no user named operator.\n"
