#include "run/target/mr-ownership.h"

#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-turn.h"
#include "run/target/mr-heir.h"
#include "run/target/mr-note.h"
#include "run/target/mr-owner-ledger.h"
#include "run/target/mr-owner-table.h"
#include "run/target/mr-row-sample.h"

/* Starts the recorded key of a table that holds history. */
#define VERSIONS "versions of "

/* The claim of one target. */
typedef struct
{
  const MrHeirs *heirs;
  const MrPlan *plan;
  const MrTarget *target;
  MrSessions *sessions;
  MrSession *session;
  MrOwnerLedger *ledger;
  const GPtrArray *earlier; /* the plan's targets before it that have its name, wherever they lie */
  char *resource;
  gint64 part;
  char *mark;    /* (nullable): as found in a plain database */
  char *side;    /* (nullable): as recorded, while the side table is there */
  MrBatch *kept; /* the rows of mr_owner for this table, as they will be */
  MrTargetFacts *facts;
  gboolean checked; /* it kept rejects at its last run */
  gboolean vacant;  /* the table is an empty one that stands where an owned one was */
} Claim;

static const char *
get_adoption_hint (const Claim *self)
{
  if (mr_sessions_get_options (self->sessions)->can_ask)
    return "";
  return _ (" Run once with --adopt to take it over and change its rows, or load another table.");
}

static void
claim_clear (Claim *self)
{
  g_free (self->resource);
  g_free (self->mark);
  g_free (self->side);
  g_clear_pointer (&self->kept, mr_batch_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Claim, claim_clear)

/* Takes @key. Returns: the list under it, which may be new. */
static GPtrArray *
get_list (GHashTable *lists, char *key)
{
  GPtrArray *list = g_hash_table_lookup (lists, key);

  if (list == NULL)
    g_hash_table_insert (lists, key, list = g_ptr_array_new ());
  else
    g_free (key);
  return list;
}

/* Returns: how many earlier targets of the plan go into the same table, of @mapping or of any. */
static gint64
count_earlier (const Claim *self, const MrMapping *mapping)
{
  gint64 count = 0;

  for (guint i = 0; i < self->earlier->len; i++)
    {
      const MrTarget *other = self->earlier->pdata[i];

      count +=
          (mapping == NULL || other->mapping == mapping) && other->place == self->target->place;
    }
  return count;
}

static char *
dup_recorded_key (const MrTarget *target)
{
  return target->module->keeps_versions ? g_strconcat (VERSIONS, target->key, NULL)
                                        : g_strdup (target->key);
}

/* Any other module would take old versions for repeats of their key. */
static gboolean
protect_history (const Claim *self, const MrValue *row, GError **error)
{
  const MrTarget *target = self->target;
  g_autofree char *key = mr_value_to_string (&row[MR_OWNER_KEY]);

  if (key == NULL || !g_str_has_prefix (key, VERSIONS) || target->module->keeps_versions)
    return TRUE;
  return mr_fail (
      error, MR_ERROR_REFUSED,
      _ ("“%s” holds old versions of its rows, which the module “%s” would not keep. "
         "Go back to the module that wrote them, load another table, or drop this one."),
      target->datastore->object.name, target->module->name);
}

/* Takes note of what changed since this mapping, recorded in @row, last loaded the table. */
static void
compare_with_last_run (Claim *self, const MrValue *row)
{
  const MrTarget *target = self->target;
  g_autofree char *scope = mr_value_to_string (&row[MR_OWNER_SCOPE]);
  g_autofree char *columns = mr_value_to_string (&row[MR_OWNER_COLUMNS]);
  g_autofree char *key = mr_value_to_string (&row[MR_OWNER_KEY]);
  g_autofree char *design = mr_value_to_string (&row[MR_OWNER_MARK]);
  g_autofree char *present_key = dup_recorded_key (target);
  g_auto (GStrv) filled = mr_name_list_parse (columns != NULL ? columns : "");
  g_autoptr (GStrvBuilder) dropped = g_strv_builder_new ();
  gboolean mirrored = !self->facts->adopted && target->scope == NULL && target->since == NULL
                      && mr_module_mirrors (target->module);

  self->facts->rekeyed = g_strcmp0 (key, present_key) != 0;
  self->facts->same_design = g_strcmp0 (design, target->design) == 0;
  if (target->scope != NULL && g_strcmp0 (scope, target->scope) != 0)
    self->facts->former_scope = g_strdup (scope != NULL ? scope : "true");
  for (guint i = 0; mirrored && filled[i] != NULL; i++)
    if (mr_datastore_find_column (target->datastore, filled[i]) == NULL
        && mr_datastore_find_column (self->facts->table, filled[i]) != NULL)
      g_strv_builder_add (dropped, filled[i]);
  /* A document does not say what a value was called, so there all that no column claims has gone.
   */
  for (guint i = 0; mirrored && i < self->facts->table->columns->len; i++)
    {
      const MrColumn *held = self->facts->table->columns->pdata[i];

      if (held->path != NULL && mr_datastore_find_column (target->datastore, held->name) == NULL)
        g_strv_builder_add (dropped, held->name);
    }
  g_strfreev (self->facts->dropped);
  self->facts->dropped = g_strv_builder_end (dropped);
}

/* Lets another owner stay, beside this mapping, or takes the table from it, or refuses. */
static gboolean
meet_other_owner (Claim *self, const MrValue *row, GStrvBuilder *scopes, GError **error)
{
  const MrTarget *target = self->target;
  const char *table = target->datastore->object.name;
  g_autofree char *name = mr_value_to_string (&row[MR_OWNER_MAPPING]);
  g_autofree char *recorded = mr_value_to_string (&row[MR_OWNER_SCOPE]);
  MrHeir heir = mr_heir_find (self->heirs, target, row);
  const MrComponent *component = mr_heir_is (&heir, target) ? NULL : heir.component;
  const char *scope = component != NULL ? mr_component_get (component, "scope") : recorded;
  gboolean adopt = mr_sessions_get_options (self->sessions)->adopt;

  /* An owner that left the design keeps its rows, unless this mapping takes its very place. */
  if (scope != NULL && target->scope != NULL
      && (component != NULL || !g_str_equal (scope, target->scope)))
    {
      g_strv_builder_add (scopes, scope);
      mr_batch_copy_row (self->kept, row);
      return TRUE;
    }
  if (component != NULL)
    return mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("“%s” is owned by the mapping “%s”. Two mappings can share a target only if "
           "each has a disjoint scope, as in: millrace set %s scope \"channel = 'web'\""),
        table, heir.mapping->object.name, target->mapping->object.name);
  if (adopt)
    return protect_history (self, row, error);
  /* An outbox is named after its queue alone, and a run may know only a part of the design. */
  if (target->outbox != NULL)
    return mr_fail (error, MR_ERROR_UNOWNED,
                    _ ("The outbox of “%s” is owned by the mapping “%s”. If that publishes to "
                       "another connection, give this target a name of its own with its property "
                       "“journal”.%s"),
                    table, name, get_adoption_hint (self));
  return mr_fail (error, MR_ERROR_UNOWNED,
                  _ ("“%s” is owned by the mapping “%s”, which does not load it in this design.%s"),
                  table, name, get_adoption_hint (self));
}

static gboolean
meet_owners (Claim *self, const MrBatch *owners, GError **error)
{
  g_autoptr (GStrvBuilder) scopes = g_strv_builder_new ();
  MrTargetFacts *facts = self->facts;
  const MrValue *own = mr_heir_find_record (self->heirs, self->target, self->part, owners);

  facts->rekeyed = TRUE;
  facts->adopted = owners->n_rows == 0
                       ? facts->table != NULL
                       : mr_batch_get_row (owners, 0)[MR_OWNER_ADOPTED].integer != 0;
  for (guint i = 0; i < owners->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (owners, i);

      if (row == own)
        {
          self->checked = row[MR_OWNER_CHECKED].integer != 0;
          if (!protect_history (self, row, error))
            return FALSE;
          if (facts->table != NULL)
            compare_with_last_run (self, row);
        }
      else if (!meet_other_owner (self, row, scopes, error))
        return FALSE;
    }
  g_strfreev (facts->other_scopes);
  facts->other_scopes = g_strv_builder_end (scopes);
  if (own != NULL || self->vacant || !facts->adopted
      || mr_sessions_get_options (self->sessions)->adopt)
    return TRUE;
  return mr_fail (error, MR_ERROR_UNOWNED,
                  _ ("“%s” exists already, and this mapping does not own it.%s"),
                  self->target->datastore->object.name, get_adoption_hint (self));
}

static char *
list_columns (const MrTarget *target)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint i = 0; i < target->table->columns->len; i++)
    g_ptr_array_add (names, ((MrColumn *) target->table->columns->pdata[i])->name);
  g_ptr_array_add (names, NULL);
  return mr_name_list_format ((const char *const *) names->pdata);
}

static gboolean
has_row (const MrBatch *batch, const MrValue *row)
{
  for (guint r = 0; r < batch->n_rows; r++)
    {
      guint c = 0;

      while (c < MR_N_OWNER_COLUMNS
             && mr_value_compare (&mr_batch_get_row (batch, r)[c], &row[c]) == 0)
        c++;
      if (c == MR_N_OWNER_COLUMNS)
        return TRUE;
    }
  return FALSE;
}

static gboolean
record (Claim *self, const MrBatch *before, const char *condition, GError **error)
{
  g_autofree char *columns = list_columns (self->target);
  g_autofree char *key = dup_recorded_key (self->target);
  const MrValue row[MR_N_OWNER_COLUMNS] = {
    mr_value_text (self->resource),
    mr_value_text (self->target->mapping->object.name),
    mr_value_integer (self->part),
    mr_value_text (self->target->scope),
    { .kind = MR_KIND_BOOLEAN, .integer = self->facts->adopted },
    mr_value_text (columns),
    mr_value_text (key),
    mr_value_text (self->target->view == NULL && self->side != NULL
                       ? self->side
                       : mr_turn_get_record (self->target)),
    mr_value_text (self->mark != NULL ? self->mark : self->target->design),
    { .kind = MR_KIND_BOOLEAN, .integer = self->checked },
  };

  /* A run that changes nothing writes nothing. */
  if (has_row (before, row) && before->n_rows == self->kept->n_rows + 1)
    return TRUE;
  mr_batch_copy_row (self->kept, row);
  if (self->session->driver->cluster != NULL)
    {
      g_autofree char *note = mr_note_format (self->kept);

      self->session->driver->cluster->set_note (self->session, self->target->datastore, note);
      return TRUE;
    }
  if (before->n_rows == 0)
    {
      mr_owner_ledger_add (self->ledger, row);
      return TRUE;
    }
  return mr_own_table_delete (&mr_owner_table, self->session, condition, error)
         && mr_own_table_insert (&mr_owner_table, self->session, self->kept, error);
}

static gboolean
inspect (Claim *self, GError **error)
{
  const MrTarget *target = self->target;
  g_autoptr (GError) failure = NULL;

  self->facts->table = mr_sessions_describe_target (self->sessions, target, &failure);
  /* A file that cannot be read still exists, and has an owner or not. */
  if (failure != NULL && target->place->driver->syntax == NULL && failure->code != MR_ERROR_IO
      && mr_module_mirrors (target->module) && target->scope == NULL)
    self->facts->table = mr_datastore_new (target->place->connection, "unreadable");
  else if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (self->facts->table == NULL || target->place->driver->syntax == NULL)
    return TRUE;
  if (mr_properties_get_boolean (self->facts->table->object.properties, "view"))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” is a view, which cannot be loaded. Load a table."),
                    target->datastore->object.name);
  if (target->place != target->engine)
    return TRUE;
  self->facts->unique_columns =
      self->session->driver->list_unique_columns (self->session, self->facts->table, error);
  return self->facts->unique_columns != NULL;
}

static gboolean
is_sample (const char *mark)
{
  return mark != NULL && g_str_has_prefix (mark, MR_ROW_SAMPLE);
}

/* Clears *@same unless the table has the columns, and the mark or sample, that @owner recorded. */
static gboolean
compare_with_record (Claim *self, const MrValue *owner, gboolean *same, GError **error)
{
  g_autofree char *list = mr_value_to_string (&owner[MR_OWNER_COLUMNS]);
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");
  g_autofree char *mark = mr_value_to_string (&owner[MR_OWNER_MARK]);

  for (GStrv name = names; *name != NULL; name++)
    *same &= mr_datastore_find_column (self->facts->table, *name) != NULL;
  /* The first rows are committed with a mark, so without one the table had none. */
  *same &= mark != NULL;
  if (!*same)
    return TRUE;
  if (!is_sample (mark))
    {
      *same = g_strcmp0 (mark, self->mark) == 0;
      return TRUE;
    }
  if (!mr_row_sample_find (self->session, self->facts->table, list, mark, same, error))
    return FALSE;
  if (*same && self->mark == NULL)
    self->mark = g_steal_pointer (&mark);
  return TRUE;
}

static MrBatch *
fetch_any_row (const Claim *self, GError **error)
{
  g_autoptr (GPtrArray) no_columns = g_ptr_array_new ();
  g_autoptr (MrReader) reader = NULL;

  if (!self->session->driver->is_plain)
    return mr_session_fetch (self->session, self->target->probe, NULL, 1, error);
  reader = self->session->driver->read (self->session, self->facts->table, no_columns, error);
  return reader != NULL ? mr_reader_collect (reader, 1, error) : NULL;
}

/* Says whether the recorded @owners are those of the table that is there now. */
static gboolean
recognize (Claim *self, const MrBatch *owners, gboolean *out_same, GError **error)
{
  const MrTarget *target = self->target;
  g_autoptr (MrBatch) row = NULL;

  *out_same = self->facts->table != NULL;
  if (target->place == target->engine
      && !self->session->driver->recognize (self->session, target->datastore, out_same, error))
    return FALSE;
  if (*out_same && target->place->driver->is_plain)
    {
      if (!self->session->driver->find_mark (self->session, self->facts->table, FALSE, &self->mark,
                                             error))
        return FALSE;
      for (guint i = 0; i < owners->n_rows; i++)
        if (!compare_with_record (self, mr_batch_get_row (owners, i), out_same, error))
          return FALSE;
    }
  /* This very run is about to make it, or to mark it. */
  *out_same |= count_earlier (self, NULL) > 0;
  if (*out_same || self->facts->table == NULL || owners->n_rows == 0)
    return TRUE;
  row = fetch_any_row (self, error);
  self->vacant = row != NULL && row->n_rows == 0;
  return row != NULL;
}

/* A dry run only reads a plain database, where making a table may commit. */
static gboolean
only_looks (const Claim *self)
{
  return self->session->driver->is_plain && mr_sessions_get_options (self->sessions)->dry_run;
}

/* A load of many tables reads all owners at once, as each query would scan them all. */
static MrBatch *
fetch_owners (const Claim *self, const char *condition, GError **error)
{
  if (self->session->driver->cluster != NULL)
    return mr_note_parse (&mr_owner_table, self->session->driver->cluster->get_note (
                                               self->session, self->target->datastore));
  if (self->plan->targets->len == 1 || self->earlier->len > 0)
    return mr_owner_ledger_select (self->ledger, condition, error);
  return mr_owner_ledger_look_up (self->ledger, self->resource, error);
}

/* A side table and its view outlast a target that was dropped, and the module that made them. */
static gboolean
inspect_side (Claim *self, const MrBatch *owners, GError **error)
{
  g_autofree char *recorded =
      owners->n_rows > 0 ? mr_value_to_string (&owners->values[MR_OWNER_SIDE]) : NULL;

  if (!mr_turn_inspect (self->target, recorded, self->sessions, self->facts, error))
    return FALSE;
  /* Nothing would tell later that the view matches rows by a former key. */
  if (self->facts->side != NULL && !self->facts->rekeyed && recorded != NULL && *recorded != '\0')
    self->side = g_steal_pointer (&recorded);
  return TRUE;
}

/* With its last rule gone, no step of a target's plan would see to the rejects that it had. */
static void
settle_rejects (Claim *self)
{
  const MrTarget *target = self->target;

  if (target->rejects == NULL)
    return;
  /* This may fail, as a user may have dropped the table. */
  if (self->checked && target->check == NULL)
    mr_session_run (self->session, NULL, "DELETE FROM %s WHERE true", target->rejects);
  self->checked = target->check != NULL;
}

static gboolean
claim (Claim *self, GError **error)
{
  g_autoptr (MrBatch) owners = NULL;
  g_autoptr (MrBatch) none = mr_batch_new (MR_N_OWNER_COLUMNS);
  g_autofree char *condition = mr_owner_table_dup_condition (self->session, self->target);
  gboolean same;

  self->resource = g_utf8_strdown (mr_datastore_get_resource (self->target->datastore), -1);
  self->part = count_earlier (self, self->target->mapping);
  self->kept = mr_batch_new (MR_N_OWNER_COLUMNS);
  if (!inspect (self, error) || (owners = fetch_owners (self, condition, error)) == NULL)
    return FALSE;
  if (!recognize (self, owners, &same, error) || !meet_owners (self, same ? owners : none, error)
      || !inspect_side (self, owners, error))
    return FALSE;
  settle_rejects (self);
  return only_looks (self) || record (self, owners, condition, error);
}

GPtrArray *
mr_ownership_claim (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                    GError **error)
{
  g_autoptr (GPtrArray) facts =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_target_facts_free);
  g_autoptr (GHashTable) ledgers =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_owner_ledger_free);
  g_autoptr (GHashTable) named =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_auto (MrHeirs) heirs = mr_heirs_gather (project);
  GHashTableIter iter;
  gpointer ledger;

  for (guint i = 0; i < plan->targets->len; i++)
    {
      g_auto (Claim) self = { &heirs, plan, plan->targets->pdata[i], sessions };
      GPtrArray *earlier = get_list (
          named, g_utf8_casefold (mr_datastore_get_resource (self.target->datastore), -1));

      self.facts = mr_target_facts_new ();
      g_ptr_array_add (facts, self.facts);
      self.session = mr_sessions_get (
          sessions, self.target->place->driver->is_plain ? self.target->place : self.target->engine,
          error);
      self.earlier = earlier;
      if (self.session != NULL
          && (self.ledger = g_hash_table_lookup (ledgers, self.session)) == NULL)
        g_hash_table_insert (ledgers, self.session,
                             self.ledger = mr_owner_ledger_new (self.session, only_looks (&self)));
      if (self.session == NULL || !claim (&self, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), self.target->mapping->object.name);
          return NULL;
        }
      g_ptr_array_add (earlier, plan->targets->pdata[i]);
    }
  for (g_hash_table_iter_init (&iter, ledgers); g_hash_table_iter_next (&iter, NULL, &ledger);)
    if (!mr_owner_ledger_write (ledger, error))
      {
        g_prefix_error (error, _ ("Mapping “%s”: "),
                        ((MrTarget *) plan->targets->pdata[0])->mapping->object.name);
        return NULL;
      }
  return g_steal_pointer (&facts);
}
