from django.db import connection


def test_the_database_option_picks_the_database(db, pytestconfig):
    question = {"sqlite": "SELECT sqlite_version()", "postgres": "SHOW server_version"}
    with connection.cursor() as cursor:
        cursor.execute(question[pytestconfig.getoption("database")])
        assert cursor.fetchone()[0][0].isdigit()
