#include "run/target/mr-group.h"

#include "base/mr-names.h"
#include "drivers/mr-cascade.h"
#include "drivers/mr-location.h"
#include "plan/target/mr-watch-name.h"
#include "run/capture/mr-capture.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-own-table.h"

/* Ids are hexadecimal digits, so they are written into statements as they are. */

enum
{
  GROUP_ID,
  GROUP_SUBSCRIBER,
  GROUP_DESIGN,
  GROUP_CLAIMS,
  GROUP_CONNECTIONS,
  GROUP_TEARDOWN,
  GROUP_UNWATCH,
  GROUP_DISTURBED,
};

static const MrOwnTable group_table = {
  "mr_group",
  "id",
  { { "id", MR_KIND_TEXT },
    { "subscriber", MR_KIND_TEXT },
    { "design", MR_KIND_TEXT },
    { "claims", MR_KIND_TEXT },
    { "connections", MR_KIND_TEXT },
    { "teardown", MR_KIND_TEXT },
    { "unwatch", MR_KIND_TEXT },
    { "disturbed", MR_KIND_BOOLEAN } },
};

static const MrOwnTable position_table = {
  "mr_position",
  "id, feed",
  { { "id", MR_KIND_TEXT }, { "feed", MR_KIND_TEXT }, { "reached", MR_KIND_TEXT } },
};

void
mr_group_free (MrGroup *self)
{
  g_free (self->id);
  g_free (self->subscriber);
  g_free (self->design);
  g_free (self->due_design);
  g_strfreev (self->claims);
  g_strfreev (self->connections);
  g_free (self->teardown);
  g_free (self->unwatch);
  g_free (self);
}

gboolean
mr_group_create_tables (MrSession *session, GError **error)
{
  return mr_own_table_create (&group_table, session, error)
         && mr_own_table_create (&position_table, session, error);
}

static GStrv
dup_names (const MrValue *value)
{
  g_autofree char *text = mr_value_to_string (value);

  return mr_name_list_parse (text);
}

static MrGroup *
read_group (const MrValue *row)
{
  MrGroup *self = g_new0 (MrGroup, 1);

  self->id = g_strcanon (mr_value_to_string (&row[GROUP_ID]), "0123456789abcdef", '0');
  self->subscriber = mr_value_to_string (&row[GROUP_SUBSCRIBER]);
  self->design = mr_value_to_string (&row[GROUP_DESIGN]);
  self->claims = dup_names (&row[GROUP_CLAIMS]);
  self->connections = dup_names (&row[GROUP_CONNECTIONS]);
  self->teardown = mr_value_to_string (&row[GROUP_TEARDOWN]);
  self->unwatch = mr_value_to_string (&row[GROUP_UNWATCH]);
  self->disturbed = row[GROUP_DISTURBED].integer != 0;
  return self;
}

GPtrArray *
mr_group_list (MrSession *session, const char *id, GError **error)
{
  g_autofree char *condition = id != NULL ? g_strdup_printf ("id = '%s'", id) : NULL;
  g_autoptr (MrBatch) rows = mr_own_table_select (&group_table, session, condition, error);
  GPtrArray *groups;

  if (rows == NULL)
    return NULL;
  groups = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_group_free);
  for (guint i = 0; i < rows->n_rows; i++)
    g_ptr_array_add (groups, read_group (mr_batch_get_row (rows, i)));
  return groups;
}

/* Every cycle starts with this, so it is one query. */
GHashTable *
mr_group_find (MrSession *session, const char *id, MrGroup **out_group, GError **error)
{
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autofree char *groups = mr_own_table_dup_name (&group_table, session);
  g_autofree char *places = mr_own_table_dup_name (&position_table, session);
  g_autofree char *sql = g_strdup_printf (
      "SELECT id, subscriber, design, claims, connections, teardown, unwatch, disturbed FROM %s"
      " WHERE id = '%s' UNION ALL"
      " SELECT feed, reached, NULL, NULL, NULL, NULL, NULL, NULL FROM %s WHERE id = '%s'",
      groups, id, places, id);
  g_autoptr (MrBatch) rows = NULL;
  GHashTable *positions;

  for (guint i = 0; group_table.columns[i].name != NULL; i++)
    mr_fields_add (fields, group_table.columns[i].name, mr_type_of (group_table.columns[i].kind));
  if ((rows = mr_session_fetch (session, sql, fields, 0, error)) == NULL)
    return NULL;
  positions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);

      if (row[GROUP_DISTURBED].kind == MR_KIND_NULL)
        g_hash_table_insert (positions, mr_value_to_string (&row[0]), mr_value_to_string (&row[1]));
      else if (out_group != NULL && *out_group == NULL)
        *out_group = read_group (row);
    }
  if (out_group != NULL && *out_group != NULL)
    (*out_group)->disturbed |= g_hash_table_contains (positions, MR_CASCADE_ALARM);
  return positions;
}

static gboolean
overlaps (const MrGroup *self, const MrPlan *plan)
{
  for (guint i = 0; i < plan->targets->len; i++)
    if (g_strv_contains ((const char *const *) self->claims,
                         ((MrTarget *) plan->targets->pdata[i])->claim))
      return TRUE;
  return FALSE;
}

static gboolean
set_design (const MrGroup *self, const char *design, MrSession *session, GError **error)
{
  g_autofree char *table = mr_own_table_dup_name (&group_table, session);

  return mr_session_run (session, error, "UPDATE %s SET design = '%s' WHERE id = '%s'", table,
                         design, self->id);
}

static gboolean
drop (const MrGroup *self, MrSession *session, gboolean keeps_watch, GError **error)
{
  g_autofree char *condition = g_strdup_printf ("id = '%s'", self->id);

  /* Where DDL commits, the record must stop vouching for the state before any of that goes. */
  return (session->driver->syntax->is_definition == NULL || set_design (self, "", session, error))
         && (keeps_watch || session->driver->execute (session, self->unwatch, NULL, error))
         && session->driver->execute (session, self->teardown, NULL, error)
         && mr_own_table_delete (&position_table, session, condition, error)
         && mr_own_table_delete (&group_table, session, condition, error);
}

GPtrArray *
mr_group_list_any (MrSession *session, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GPtrArray *groups;

  /* Groups that load a cluster are kept in an outbox. */
  if (session->driver->cluster != NULL)
    return g_ptr_array_new ();
  groups = mr_group_list (session, NULL, &failure);
  if (g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    return g_ptr_array_new ();
  if (groups == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return groups;
}

GPtrArray *
mr_group_list_for (MrSession *session, const MrPlan *plan, GError **error)
{
  GPtrArray *groups = mr_group_list_any (session, error);

  for (guint i = groups != NULL ? groups->len : 0; i-- > 0;)
    if (!overlaps (groups->pdata[i], plan))
      g_ptr_array_remove_index (groups, i);
  return groups;
}

GPtrArray *
mr_group_drop_for (MrSession *session, const MrPlan *plan, gboolean rebuilding, GError **error)
{
  g_autoptr (GPtrArray) groups = mr_group_list_for (session, plan, error);

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    {
      const MrGroup *self = groups->pdata[i];
      /* Removing a watch would lock readers out for the whole of a full sync. */
      gboolean keeps_watch = rebuilding && session->driver->syntax->exempt != NULL
                             && g_str_equal (self->unwatch, plan->unwatch);

      if (!drop (self, session, keeps_watch, error))
        return NULL;
    }
  return g_steal_pointer (&groups);
}

/* A new UUID comes from where the target is. So a first load that failed, or a target that was
 * deleted, takes up its subscription again instead of leaving it to hold the journal. */
char *
mr_group_dup_subscriber (const GPtrArray *groups, const MrPlan *plan)
{
  g_autofree char *seed = NULL;
  g_autofree char *hash = NULL;

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    if (g_str_equal (((MrGroup *) groups->pdata[i])->id, plan->state))
      return g_strdup (((MrGroup *) groups->pdata[i])->subscriber);
  seed = g_strjoin (" ", g_get_host_name (), plan->state, plan->engine->identity, NULL);
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, seed, -1);
  return g_strdup_printf ("%.8s-%.4s-8%.3s-8%.3s-%.12s", hash, hash + 8, hash + 12, hash + 15,
                          hash + 18);
}

static char *
list_claims (const MrPlan *plan)
{
  g_autoptr (GPtrArray) names =
      g_ptr_array_new_null_terminated (plan->targets->len + 1, NULL, TRUE);

  for (guint i = 0; i < plan->targets->len; i++)
    g_ptr_array_add (names, (char *) ((MrTarget *) plan->targets->pdata[i])->claim);
  return mr_name_list_format ((const char *const *) names->pdata);
}

GStrv
mr_group_list_connections (const MrPlan *plan)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if ((feed->subscribes || feed->logged) && g_hash_table_add (seen, feed->place))
        g_strv_builder_add (names, feed->place->connection);
    }
  return g_strv_builder_end (names);
}

MrGroup *
mr_group_add (MrSession *session, const MrPlan *plan, const char *subscriber, const char *design,
              GError **error)
{
  g_autofree char *claims = list_claims (plan);
  g_auto (GStrv) names = mr_group_list_connections (plan);
  g_autofree char *connections = mr_name_list_format ((const char *const *) names);
  gboolean commits_early = session->driver->syntax->is_definition != NULL;
  const MrValue row[] = {
    mr_value_text (plan->state),
    mr_value_text (subscriber),
    mr_value_text (commits_early ? "" : design),
    mr_value_text (claims),
    mr_value_text (connections),
    mr_value_text (plan->teardown),
    mr_value_text (plan->unwatch),
    { .kind = MR_KIND_BOOLEAN, .integer = FALSE },
  };
  g_autoptr (MrBatch) rows = mr_batch_new (G_N_ELEMENTS (row));
  g_autoptr (GPtrArray) groups = NULL;

  mr_batch_copy_row (rows, row);
  if (!mr_own_table_insert (&group_table, session, rows, error)
      || (groups = mr_group_list (session, plan->state, error)) == NULL)
    return NULL;
  ((MrGroup *) groups->pdata[0])->due_design = commits_early ? g_strdup (design) : NULL;
  return g_ptr_array_steal_index (groups, 0);
}

gboolean
mr_group_set_disturbed (const MrGroup *self, MrSession *session, gboolean disturbed, GError **error)
{
  const char *value = disturbed ? "true" : "false";
  g_autofree char *table = mr_own_table_dup_name (&group_table, session);

  return mr_session_run (session, error,
                         "UPDATE %s SET disturbed = %s WHERE id = '%s' AND disturbed <> %s", table,
                         value, self->id, value);
}

gboolean
mr_group_disturb (const MrTarget *target, MrSession *session, GError **error)
{
  g_autoptr (GPtrArray) groups =
      mr_group_create_tables (session, error) ? mr_group_list (session, NULL, error) : NULL;

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    {
      const MrGroup *self = groups->pdata[i];

      if (g_strv_contains ((const char *const *) self->claims, target->claim)
          && !mr_group_set_disturbed (self, session, TRUE, error))
        return FALSE;
    }
  return groups != NULL;
}

gboolean
mr_group_exempt (const char *id, const MrPlan *plan, MrSession *session, GError **error)
{
  g_autoptr (GString) passes = g_string_new (id);
  g_autofree char *sql = NULL;

  if (session->driver->syntax->exempt == NULL)
    return TRUE;
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      g_autofree char *pass =
          target->scope != NULL ? mr_watch_dup_shared_pass (target->datastore) : NULL;

      if (pass != NULL)
        g_string_append_printf (passes, ",%s", pass);
    }
  sql = session->driver->syntax->exempt (passes->str);
  return session->driver->execute (session, sql, NULL, error);
}

gboolean
mr_group_settle (const MrGroup *self, MrSession *session, GError **error)
{
  if (self->due_design != NULL && !set_design (self, self->due_design, session, error))
    return FALSE;
  return session->driver->syntax->exempt != NULL
         || mr_group_set_disturbed (self, session, FALSE, error);
}

MrBatch *
mr_group_list_positions (MrSession *session, GError **error)
{
  return mr_own_table_select (&position_table, session, NULL, error);
}

gboolean
mr_group_set_position (const MrGroup *self, MrSessions *sessions, MrSession *session,
                       const char *feed, const char *position, GError **error)
{
  g_autofree char *table = mr_own_table_dup_name (&position_table, session);
  g_autofree char *update = g_strdup_printf (
      "UPDATE %s SET reached = :mr_reached WHERE id = '%s' AND feed = :mr_feed", table, self->id);
  gint64 n_updated = 0;

  mr_sessions_bind (sessions, "mr_feed", feed);
  mr_sessions_bind (sessions, "mr_reached", position);
  return session->driver->execute (session, update, &n_updated, error)
         && (n_updated > 0
             || mr_session_run (session, error,
                                "INSERT INTO %s VALUES ('%s', :mr_feed, :mr_reached)", table,
                                self->id));
}

static void
hash_text (GChecksum *checksum, const char *text)
{
  if (text != NULL)
    g_checksum_update (checksum, (const guchar *) text, (gssize) strlen (text) + 1);
}

/* Takes in @sql, and the value of each variable that it uses. */
static void
hash_sql (GChecksum *checksum, const char *sql, MrSessions *sessions)
{
  const char *marker = ":" MR_PARAMETER_VARIABLE;

  hash_text (checksum, sql);
  for (const char *at = sql; at != NULL && (at = strstr (at, marker)) != NULL; at++)
    {
      g_autofree char *name =
          g_strndup (at + 1, strspn (at + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
      const MrValue *value = mr_sessions_get_parameter (sessions, name);
      g_autofree char *text = value != NULL ? mr_value_to_string (value) : NULL;

      hash_text (checksum, text);
    }
}

/* Rows that are not read again must not have been read in another way, or on other terms. */
static void
hash_feed (GChecksum *checksum, const MrFeed *feed)
{
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (MR_OBJECT_DATASTORE);
       spec->name != NULL; spec++)
    if ((spec->flags & MR_PROPERTY_FOR_FILES) != 0)
      {
        hash_text (checksum, spec->name);
        hash_text (checksum, mr_object_get (feed->datastore, spec->name));
      }
  hash_text (checksum, feed->journalled ? NULL : mr_object_get (feed->datastore, "trust"));
  for (guint i = 0; i < feed->columns->len; i++)
    {
      const MrColumn *column = feed->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      hash_text (checksum, type);
      hash_text (checksum, column->format);
      hash_text (checksum, column->path);
      hash_text (checksum, column->required ? "required" : NULL);
    }
}

/* Only a full sync takes a new option to the rows that do not change. */
static void
hash_module (GChecksum *checksum, const MrTarget *target)
{
  const MrComponent *component = mr_mapping_find (target->mapping, target->component);
  g_autoptr (GHashTable) options = mr_component_dup_options (component);

  hash_text (checksum, target->module->source);
  for (const MrPropertySpec *spec = target->module->options; spec->name != NULL; spec++)
    {
      hash_text (checksum, spec->name);
      hash_text (checksum, mr_module_get_option (target->module, options, spec->name));
    }
}

static int
compare_targets (gconstpointer a, gconstpointer b)
{
  const MrTarget *one = (*(MrStep *const *) a)->target, *other = (*(MrStep *const *) b)->target;

  return (one != NULL ? (int) one->index : -1) - (other != NULL ? (int) other->index : -1);
}

char *
mr_group_hash_design (const MrPlan *plan, MrSessions *sessions)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (mr_pool_get_project (plan->pool),
                                                    mr_pool_get_context (plan->pool), NULL);
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  /* A foreign key that is added changes how the steps of targets interleave, but no state. */
  g_ptr_array_extend (steps, plan->steps, NULL, NULL);
  g_ptr_array_sort (steps, compare_targets);
  hash_text (checksum, g_time_zone_get_identifier (zone));
  for (guint i = 0; i < steps->len; i++)
    {
      const MrStep *step = steps->pdata[i];

      /* The steps that write a target vary with what was found there, and keep no state. */
      if (step->target != NULL
          && (step->module != NULL || step->is_procedure || step->kind == MR_STEP_ASSERT))
        continue;
      hash_sql (checksum, step->sql, sessions);
      hash_sql (checksum, step->read != NULL ? step->read->sql : NULL, sessions);
      if (step->feed != NULL)
        hash_text (checksum, step->feed->place->identity);
    }
  for (guint i = 0; i < plan->feeds->len; i++)
    hash_feed (checksum, plan->feeds->pdata[i]);
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      hash_module (checksum, target);
      hash_text (checksum, target->key);
      hash_text (checksum, target->scope);
      /* Changes that wait in a side table have been consumed, so only a full sync can drop it. */
      hash_text (checksum, target->side != NULL ? target->side->name : NULL);
      hash_sql (checksum, target->result->sql, sessions);
    }
  return g_strdup (g_checksum_get_string (checksum));
}
