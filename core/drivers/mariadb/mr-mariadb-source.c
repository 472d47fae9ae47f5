#include "drivers/mariadb/mr-mariadb-source.h"

#include "base/mr-names.h"
#include "drivers/mariadb/mr-mariadb-role.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-resource.h"

#define NAME "\"(?:[^\"]|\"\")*\""
#define NAMES "\\(((?:" NAME "(?:, ?)?)+)\\)"
#define ACTION "(CASCADE|SET NULL|SET DEFAULT|NO ACTION|RESTRICT)"
/* A table's file is named after it, with up to five bytes for a letter. */
#define LONGEST_SUFFIX 40

enum
{
  KEY_NAME = 1,
  KEY_COLUMNS,
  KEY_PARENT,
  KEY_REFERENCED,
  KEY_ON_DELETE,
  KEY_ON_UPDATE,
};

char *
mr_mariadb_dup_definition (MrMariadb *self, const char *resource, GError **error)
{
  g_autofree char *name = mr_mariadb_syntax.table_name (resource, MR_TABLE_USER);
  g_autoptr (GPtrArray) kinds = mr_mariadb_fetch_about (
      self, resource,
      "SELECT 1 FROM information_schema.VIEWS WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table",
      error);
  g_autoptr (GPtrArray) rows = NULL;

  if (kinds == NULL || kinds->len > 0)
    return kinds != NULL ? g_strdup ("") : NULL;
  rows = mr_mariadb_fetch (self, error, "SHOW CREATE TABLE %s", name);
  return rows != NULL ? g_strdup (((GStrv) rows->pdata[0])[1]) : NULL;
}

gboolean
mr_mariadb_is_transactional (const char *definition)
{
  return strstr (definition, "\n) ENGINE=InnoDB") != NULL;
}

/* Returns: (transfer full): the names in quotes that a group of @found holds. */
static GPtrArray *
list_names (const GMatchInfo *found, int group)
{
  g_autofree char *text = g_match_info_fetch (found, group);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  for (const char *p = strchr (text, '"'); p != NULL; p = strchr (p + 1, '"'))
    {
      GString *name = g_string_new (NULL);

      for (p++; *p != '"' || p[1] == '"'; p += 1 + (*p == '"'))
        g_string_append_c (name, *p);
      g_ptr_array_add (names, g_string_free (name, FALSE));
    }
  return names;
}

static gboolean
copy_columns (const MrDatastore *table, const GMatchInfo *found, int group, GPtrArray *columns)
{
  g_autoptr (GPtrArray) names = list_names (found, group);

  for (guint i = 0; i < names->len; i++)
    {
      const MrColumn *column = mr_datastore_find_column (table, names->pdata[i]);

      if (column == NULL)
        return FALSE;
      g_ptr_array_add (columns, mr_column_copy (column));
    }
  return TRUE;
}

/* Returns: (transfer full): @resource, whatever the design says of it. */
static MrDatastore *
describe_afresh (MrMariadb *self, const char *resource, GError **error)
{
  g_autoptr (MrDatastore) bare = mr_datastore_new (self->session.location->connection, resource);

  return mr_mariadb_describe (&self->session, bare, FALSE, error);
}

static char *
dup_parent_resource (MrMariadb *self, const MrDatastore *child, const GMatchInfo *found)
{
  g_autoptr (GPtrArray) names = list_names (found, KEY_PARENT);
  g_autofree char *own = NULL;
  g_autofree char *table = mr_resource_split (mr_datastore_get_resource (child), &own);
  const char *schema = names->len > 1 ? names->pdata[0] : own;

  return mr_resource_join (g_strcmp0 (schema, self->database) != 0 ? schema : NULL,
                           names->pdata[names->len - 1]);
}

static gboolean
are_unique (MrMariadb *self, MrCascade *cascade, GError **error)
{
  g_auto (GStrv) unique = mr_mariadb_list_unique_columns (&self->session, cascade->parent, error);

  cascade->severs = unique != NULL;
  for (guint i = 0; cascade->severs && i < cascade->referenced->len; i++)
    cascade->severs = g_strv_contains ((const char *const *) unique,
                                       mr_column_get_name (cascade->referenced->pdata[i]));
  return unique != NULL;
}

static gboolean
add_cascade (MrMariadb *self, const MrDatastore *child, const GMatchInfo *found,
             GPtrArray *cascades, GError **error)
{
  g_autoptr (GPtrArray) name = list_names (found, KEY_NAME);
  g_autofree char *resource = dup_parent_resource (self, child, found);
  g_autofree char *on_update = g_match_info_fetch (found, KEY_ON_UPDATE);
  g_autoptr (GError) failure = NULL;
  MrDatastore *parent = describe_afresh (self, resource, &failure);
  MrCascade *cascade;

  /* Without foreign_key_checks, a key may name a parent that is not there. */
  if (parent == NULL && failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  if (parent == NULL)
    {
      g_propagate_prefixed_error (error, g_steal_pointer (&failure),
                                  _ ("The foreign key “%s” of “%s” cascades from the table “%s”, "
                                     "so that is captured too. "),
                                  (char *) name->pdata[0], child->object.name, resource);
      return FALSE;
    }
  cascade = mr_cascade_new (name->pdata[0], parent);
  cascade->follows = g_strcmp0 (on_update, "CASCADE") == 0;
  g_ptr_array_add (cascades, cascade);
  if (copy_columns (child, found, KEY_COLUMNS, cascade->columns)
      && copy_columns (parent, found, KEY_REFERENCED, cascade->referenced))
    return are_unique (self, cascade, error);
  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("The columns of the foreign key “%s” of “%s” cannot all be read. Grant SELECT "
                     "on the whole of both tables."),
                  cascade->name, child->object.name);
}

static gboolean
changes_rows (const GMatchInfo *found, int group)
{
  g_autofree char *action = g_match_info_fetch (found, group);

  return action != NULL && (g_str_equal (action, "CASCADE") || g_str_has_prefix (action, "SET"));
}

static gboolean
find_cascades (MrMariadb *self, const MrDatastore *table, const char *definition,
               GPtrArray *cascades, GError **error)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("\n  CONSTRAINT (" NAME ") FOREIGN KEY " NAMES " REFERENCES (" NAME "(?:\\." NAME
                   ")?) " NAMES "(?: ON DELETE " ACTION ")?(?: ON UPDATE " ACTION ")?",
                   G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;

  for (g_regex_match (regex, definition, 0, &found); g_match_info_matches (found);
       g_match_info_next (found, NULL))
    if ((changes_rows (found, KEY_ON_DELETE) || changes_rows (found, KEY_ON_UPDATE))
        && !add_cascade (self, table, found, cascades, error))
      return FALSE;
  return TRUE;
}

static void
find_identity (const MrDatastore *known, const MrDatastore *actual, GPtrArray *identity)
{
  g_auto (GStrv) key = mr_datastore_dup_key (actual);

  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_datastore_find_column (actual, key[i]);
      const MrColumn *own = mr_datastore_find_column (known, key[i]);

      if (!column->required)
        {
          g_ptr_array_set_size (identity, 0);
          return;
        }
      g_ptr_array_add (identity, mr_column_copy (own != NULL ? own : column));
      ((MrColumn *) identity->pdata[i])->required = TRUE;
    }
}

/* A journal is listed in the connection's database, so one elsewhere takes that into its name. */
static char *
name_suffix (const MrMariadb *self, const char *schema, const char *table)
{
  g_autofree char *full = g_strconcat (schema != NULL ? self->database : "", "/", table, NULL);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, full, -1);
  g_autofree char *start = g_utf8_substring (table, 0, MIN (g_utf8_strlen (table, -1), 24));

  if (schema == NULL && strlen (table) <= LONGEST_SUFFIX)
    return g_strdup (table);
  return g_strdup_printf ("%s_%.12s", start, hash);
}

/* Returns: (transfer full): the definition of a column that holds the values of @column, and NULL.
 */
static char *
define_copy (const MrColumn *column)
{
  MrMariadbNative native = mr_mariadb_parse_native (column->native);
  gboolean has_members = native.family == MR_MARIADB_ENUM || native.family == MR_MARIADB_SET;
  g_autofree char *name = mr_mariadb_quote_name (column->name);
  g_autoptr (GString) type = g_string_new (column->native);
  const char *meant = strstr (type->str, " as ");

  if (has_members)
    return g_strdup_printf ("%s text COLLATE %s", name, native.collation);
  g_string_truncate (type, meant != NULL ? (gsize) (meant - type->str) : type->len);
  g_string_replace (type, " auto_increment", "", 1);
  return g_strdup_printf ("%s %s NULL", name, type->str);
}

static GVariant *
describe_details (MrMariadb *self, const MrDatastore *table, const GPtrArray *identity,
                  GError **error)
{
  g_auto (GStrv) unique = mr_mariadb_list_unique_columns (&self->session, table, error);
  g_autofree char *schema = NULL;
  g_autofree char *name = mr_resource_split (mr_datastore_get_resource (table), &schema);
  g_autofree char *quoted = schema != NULL ? mr_mariadb_quote_name (schema) : NULL;
  g_autofree char *prefix =
      g_strconcat (schema != NULL ? quoted : "", schema != NULL ? "." : "", NULL);
  g_autofree char *suffix = name_suffix (self, schema, name);
  g_autoptr (MrMariadbRole) role = NULL;
  GVariantBuilder others, copies;
  GVariantDict details;

  if (unique == NULL || (role = mr_mariadb_find_role (self, schema, error)) == NULL)
    return NULL;
  g_variant_builder_init (&others, G_VARIANT_TYPE ("aa{sv}"));
  for (guint i = 0; unique[i] != NULL; i++)
    if (mr_name_find (identity, mr_column_get_name, unique[i]) < 0)
      g_variant_builder_add_parsed (&others, "{'name': %v}",
                                    g_variant_new_take_string (mr_mariadb_quote_name (unique[i])));
  g_variant_builder_init (&copies, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; i < identity->len; i++)
    g_variant_builder_add_value (
        &copies, g_variant_new_take_string (define_copy (
                     mr_datastore_find_column (table, mr_column_get_name (identity->pdata[i])))));
  g_variant_dict_init (&details, NULL);
  g_variant_dict_insert_value (&details, "key", g_variant_builder_end (&copies));
  g_variant_dict_insert (&details, "name", "s", name);
  g_variant_dict_insert (&details, "prefix", "s", prefix);
  g_variant_dict_insert (&details, "role", "s", role->name);
  g_variant_dict_insert (&details, "enter_role", "s", role->enter);
  g_variant_dict_insert (&details, "leave_role", "s", role->leave);
  g_variant_dict_insert (&details, "suffix", "s", suffix);
  g_variant_dict_insert_value (&details, "unique", g_variant_builder_end (&others));
  if (schema != NULL)
    g_variant_dict_insert (&details, "schema", "s", schema);
  return g_variant_ref_sink (g_variant_dict_end (&details));
}

MrSourceFacts *
mr_mariadb_describe_source (MrSession *session, const MrDatastore *table, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  const char *resource = mr_datastore_get_resource (table);
  g_autoptr (MrDatastore) actual = describe_afresh (self, resource, error);
  g_autofree char *definition =
      actual != NULL ? mr_mariadb_dup_definition (self, resource, error) : NULL;
  MrSourceFacts *facts;

  if (definition == NULL)
    return NULL;
  facts = g_new0 (MrSourceFacts, 1);
  facts->identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  facts->cascades = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_cascade_free);
  facts->empties = TRUE;
  find_identity (table, actual, facts->identity);
  /* No trigger tells of a partition that is emptied or dropped, and no one row can. */
  if (!mr_mariadb_is_transactional (definition) || strstr (definition, "\n PARTITION BY ") != NULL)
    return facts;
  if (find_cascades (self, actual, definition, facts->cascades, error)
      && (facts->details = describe_details (self, actual, facts->identity, error)) != NULL)
    return facts;
  mr_source_facts_free (facts);
  return NULL;
}
