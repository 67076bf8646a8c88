from tests.support.server import POSTGRESQL

if POSTGRESQL:
    SHAPE = """
        SELECT table_name, column_name,
            concat(udt_name, character_maximum_length, is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = 'public'
        -- Django's own model gives this id 32 bits, and its migration 64.
        AND (table_name, column_name) <> ('auth_group_permissions', 'id')
        UNION SELECT tablename, 'index', regexp_replace(indexdef, 'INDEX \\S+', '') FROM pg_indexes
        WHERE schemaname = 'public'
        UNION SELECT conrelid::regclass::text, 'constraint', pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'public'::regnamespace
        UNION SELECT event_object_table, 'trigger', trigger_name FROM information_schema.triggers
    """
else:
    SHAPE = """
        SELECT tbl_name, type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'
        UNION SELECT tbl_name, c.name, c.type || c."notnull" FROM sqlite_master m, pragma_table_info(m.name) c
    """
ROWS = ["SELECT app, name FROM django_migrations", "SELECT codename FROM auth_permission"]


def test_a_new_database_is_as_its_migrations_would_have_made_it(site, empty_site):
    """If a migration's own SQL makes this fail, `_create_tables` must do the same as that SQL."""
    assert empty_site.opc("migrate").returncode == 0
    for query in (SHAPE, *ROWS):
        assert set(site.query(query)) == set(empty_site.query(query))


def test_serve_upgrades_the_tables(site):
    site.query("DROP TABLE django_session")
    site.query("DELETE FROM django_migrations WHERE app = 'sessions'")

    site.serve()

    assert site.query("SELECT count(*) FROM django_session") == [(0,)]
