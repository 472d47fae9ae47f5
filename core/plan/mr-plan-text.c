/* Plans, as people read them. */
#include "plan/optimizer/mr-optimization.h"

static char *
describe_place (const MrPlace *place)
{
  return g_strdup (place->embedded ? _ ("embedded SQLite") : place->connection);
}

char *
mr_step_describe_place (const MrStep *self)
{
  g_autofree char *place = describe_place (self->place);
  g_autofree char *source = NULL;

  if (self->read == NULL || self->read->place == self->place)
    return g_steal_pointer (&place);
  source = describe_place (self->read->place);
  return g_strdup_printf ("%s → %s", source, place);
}

char *
mr_step_describe_when (const MrStep *self)
{
  static const char *const names[] = {
    [MR_WHEN_CYCLE] = N_ ("each cycle"),
    [MR_WHEN_SET_UP] = N_ ("set-up"),
    [MR_WHEN_FIRST] = N_ ("first load"),
    [MR_WHEN_LATER] = N_ ("later loads"),
    [MR_WHEN_TEAR_DOWN] = N_ ("tear-down"),
    [MR_WHEN_CHECK] = N_ ("start"),
    [MR_WHEN_INSTALL] = N_ ("installing capture"),
    [MR_WHEN_SUBSCRIBE] = N_ ("before a full sync"),
    [MR_WHEN_ACKNOWLEDGE] = N_ ("after the commit"),
    [MR_WHEN_LISTEN] = N_ ("before waiting for changes"),
    [MR_WHEN_PREPARE] = N_ ("before each snapshot"),
    [MR_WHEN_TURN] = N_ ("at a turn"),
  };

  if (self->pass == MR_PASS_CHANGES && self->when != MR_WHEN_CHECK)
    return g_strdup (_ ("changes"));
  if (self->pass == MR_PASS_FULL && self->when != MR_WHEN_FIRST && self->when != MR_WHEN_SET_UP)
    return g_strdup (_ ("full sync"));
  return g_strdup (self->publishes && self->when != MR_WHEN_SET_UP ? _ ("after changes")
                                                                   : _ (names[self->when]));
}

/* Names are users' text, so each of their lines is commented out. */
static void append_comment (GString *out, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
append_comment (GString *out, const char *format, ...)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  lines = g_strsplit_set (text, "\r\n", -1);
  for (guint i = 0; lines[i] != NULL; i++)
    g_string_append_printf (out, "-- %s\n", lines[i]);
}

static void
append_change (GString *out, const MrTable *table)
{
  const MrDialect *dialect = table->place->driver->syntax->get_dialect ();
  g_autoptr (GString) sql = g_string_new (table->columns->len > 0 ? "UPDATE " : "DELETE FROM ");

  g_string_append (sql, table->name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      mr_dialect_append_name (dialect, mr_column_get_name (table->columns->pdata[i]),
                              g_string_append (sql, i > 0 ? ", " : " SET "));
      g_string_append (sql, " = ?");
    }
  for (guint i = 0; i < table->match->len; i++)
    {
      mr_dialect_append_name (dialect, mr_column_get_name (table->match->pdata[i]),
                              g_string_append (sql, i > 0 ? " AND " : " WHERE "));
      g_string_append (sql, " = ?");
    }
  append_comment (out, _ ("Runs %s for each row of:"), sql->str);
}

static void
append_keys (GString *out, const MrDrive *drive)
{
  for (guint i = 0; i < drive->n_keys; i++)
    {
      append_comment (g_string_append_c (out, '\n'),
                      _ ("%s stands for these, %u at a time. Its condition is left out if they are "
                         "more than %u:"),
                      drive->keys[i].marker, drive->batch, drive->keys[i].most);
      g_string_append_printf (out, "%s;", drive->keys[i].values->sql);
    }
}

char *
mr_step_describe_sql (const MrStep *self)
{
  GString *out;

  if (self->inside != NULL)
    return g_strconcat (self->inside, ";", NULL);
  out = g_string_new (NULL);
  if (self->given != NULL)
    append_comment (out, _ ("Only if :%s is neither NULL nor false."), self->given);
  if (self->kind == MR_STEP_ASSERT)
    append_comment (out, _ ("Fails if this gives a row:"));
  else if (self->kind == MR_STEP_REJECT)
    append_comment (out, _ ("Fills %s. The numbers in a verdict stand for these:"),
                    self->fills->name);
  else if (self->read != NULL && self->read->judged != NULL)
    append_comment (out, _ ("The rows that have a verdict go to the rejects, in the same pass."));
  else if (self->kind == MR_STEP_RESYNC)
    append_comment (out, _ ("Calls for a full sync if this gives a row:"));
  else if (self->binds_list)
    append_comment (out, _ ("Gives the parameter :mr_list:"));
  else if (self->kind == MR_STEP_UNSEEN)
    append_comment (out, _ ("Runs these as needed. Each list after IN comes from the target:"));
  else if (self->kind == MR_STEP_BIND)
    append_comment (out, _ ("Gives the parameters :mr_1, :mr_2 and so on:"));
  else if (self->kind == MR_STEP_MEND)
    append_comment (out, _ ("Deletes and inserts rows of %s, if any are left of:"),
                    self->into->name);
  else if (self->kind == MR_STEP_POST)
    append_comment (out, _ ("Adds to %s a message for each change among:"), self->into->name);
  else if (self->kind == MR_STEP_CONFIRM)
    append_comment (out, _ ("Fails if any rows are left of:"));
  else if (self->into != NULL && self->into->match != NULL)
    append_change (out, self->into);
  else if (self->into != NULL)
    append_comment (out, _ ("Streams into %s the rows of:"), self->into->name);
  g_string_append_printf (out, "%s;",
                          self->read != NULL ? mr_flow_get_shown_sql (self->read) : self->sql);
  if (self->read != NULL && self->read->drive != NULL)
    append_keys (out, self->read->drive);
  if (self->except != NULL)
    {
      append_comment (g_string_append_c (out, '\n'), _ ("…less the rows of:"));
      g_string_append_printf (out, "%s;", self->except->sql);
    }
  for (guint i = 0; self->room != NULL && i < self->room->len; i++)
    {
      append_comment (g_string_append_c (out, '\n'), _ ("If two rows clash, it runs again after:"));
      g_string_append_printf (out, "%s;", (char *) self->room->pdata[i]);
    }
  if (self->loosened != NULL && *self->loosened != '\0')
    {
      append_comment (g_string_append_c (out, '\n'), _ ("If a parent is still missing:"));
      g_string_append_printf (out, "%s;", self->loosened);
    }
  if (self->on_conflict != NULL)
    {
      append_comment (g_string_append_c (out, '\n'), _ ("Instead, if that breaks a unique index:"));
      g_string_append_printf (out, "%s;", self->on_conflict);
    }
  return g_string_free (out, FALSE);
}

char *
mr_plan_to_string (const MrPlan *self)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->targets->len; i++)
    {
      const MrTarget *target = self->targets->pdata[i];

      append_comment (out, _ ("%s → %s: strategy %s, module %s"), target->mapping->object.name,
                      target->datastore->object.name, mr_strategy_get_name (self->strategy),
                      target->module->name);
    }
  for (guint i = 0; i < self->notes->len; i++)
    append_comment (out, "%s", (char *) self->notes->pdata[i]);
  for (guint i = 0; i < self->steps->len; i++)
    {
      const MrStep *step = self->steps->pdata[i];
      g_autofree char *place = mr_step_describe_place (step);
      g_autofree char *when = mr_step_describe_when (step);
      g_autofree char *sql = mr_step_describe_sql (step);

      append_comment (g_string_append_c (out, '\n'), "%u. %s [%s; %s]", i + 1, step->name, place,
                      when);
      g_string_append_printf (out, "%s\n", sql);
    }
  return g_string_free (out, FALSE);
}
