#include "drivers/postgresql/mr-postgresql-rights.h"

#include "drivers/postgresql/mr-postgresql-ask.h"

/* Tables are looked up in the catalog, as to_regclass() fails without USAGE on their schema. The
 * right to create can be taken away again once the table is there. */
static const char survey_rights[] =
    "WITH own (name) AS (SELECT CASE WHEN cardinality(parse_ident($1)) > 1 THEN "
    "(parse_ident($1))[1]"
    "  ELSE coalesce(current_schema(), 'public') END),"
    " new (is_new) AS (SELECT NOT EXISTS (SELECT FROM pg_class c"
    "  JOIN pg_namespace n ON n.oid = relnamespace, own"
    "  WHERE relname = (parse_ident($1))[cardinality(parse_ident($1))] AND (nspname = name"
    "   OR cardinality(parse_ident($1)) = 1 AND pg_table_is_visible(c.oid))))"
    " SELECT string_agg(DISTINCT format('GRANT %s TO %I;', what, current_user), ' ') FROM ("
    "  SELECT CASE WHEN n.oid IS NULL THEN"
    "    CASE WHEN NOT has_database_privilege(current_database(), 'CREATE')"
    "     THEN format('CREATE ON DATABASE %I', current_database()) END"
    "   WHEN NOT has_schema_privilege(n.oid, 'USAGE')"
    "    OR is_new AND NOT has_schema_privilege(n.oid, 'CREATE')"
    "    THEN format('USAGE, CREATE ON SCHEMA %I', name) END"
    "  FROM new, (TABLE own UNION SELECT 'millrace') s LEFT JOIN pg_namespace n ON nspname = name"
    "  UNION SELECT format('TEMPORARY ON DATABASE %I', current_database())"
    "  WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')"
    " ) lacking (what) WHERE what IS NOT NULL";

char *
mr_postgresql_list_target_grants (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autofree char *name = mr_postgresql_dup_table_name (table);
  g_autoptr (PGresult) grants = mr_postgresql_ask (session, error, survey_rights, name, NULL);

  return grants != NULL && !PQgetisnull (grants, 0, 0) ? g_strdup (PQgetvalue (grants, 0, 0))
                                                       : NULL;
}
