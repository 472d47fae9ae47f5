/* From drafts to a mapping, and from the mapping's problems back to the SQL. */
#include "model/import/mr-import.h"

static GPtrArray *
list_reached (MrImport *self, MrDraft *end)
{
  GPtrArray *reached = mr_import_list (self);

  end->reached = TRUE;
  for (guint i = self->drafts->len; i-- > 0;)
    {
      const MrDraft *draft = self->drafts->pdata[i];

      for (guint port = 0; draft->reached && port < draft->inputs->len; port++)
        ((MrDraft *) draft->inputs->pdata[port])->reached = TRUE;
    }
  for (guint i = 0; i < self->drafts->len; i++)
    if (((MrDraft *) self->drafts->pdata[i])->reached)
      g_ptr_array_add (reached, self->drafts->pdata[i]);
  return reached;
}

static void
give_names (MrImport *self, const GPtrArray *drafts)
{
  GPtrArray *taken = mr_import_list (self);

  for (int chosen = TRUE; chosen >= FALSE; chosen--)
    for (guint i = 0; i < drafts->len; i++)
      {
        MrDraft *draft = drafts->pdata[i];
        g_autofree char *base = g_strdelimit (g_strdup (draft->name), ".", '_');

        if (draft->chosen != chosen)
          continue;
        draft->name = mr_import_keep (self, mr_name_make_unique (taken, NULL, base), g_free);
        g_ptr_array_add (taken, (gpointer) draft->name);
      }
}

/* The other columns of one name that a draft can see. */
typedef struct
{
  gboolean found;
  gboolean rivals;   /* from anywhere */
  gboolean siblings; /* from the same component, in another letter case */
} Namesakes;

static Namesakes
find_namesakes (const MrDraft *draft, const MrPin *pin)
{
  Namesakes namesakes = { 0 };

  for (guint port = 0; port < draft->inputs->len; port++)
    {
      const GPtrArray *pins = ((MrDraft *) draft->inputs->pdata[port])->pins;

      for (guint i = 0; i < pins->len; i++)
        {
          const MrPin *other = pins->pdata[i];

          namesakes.found |= other == pin;
          namesakes.rivals |= other != pin && other->folded == pin->folded;
          namesakes.siblings |=
              other != pin && other->folded == pin->folded && other->owner == pin->owner;
        }
    }
  return namesakes;
}

static void
append_sql (const MrImport *self, MrSpan span, GString *out)
{
  g_string_append_len (out, self->sql + span.start, span.end - span.start);
}

static void
append_pin (const MrDraft *draft, const MrPiece *piece, GString *out)
{
  const MrPin *pin = piece->pin;
  const MrExpr *typed = piece->typed;
  Namesakes namesakes = find_namesakes (draft, pin);
  gboolean joins = draft->kind == MR_COMPONENT_JOIN || draft->kind == MR_COMPONENT_LOOKUP;
  gboolean qualify = namesakes.rivals || (typed != NULL ? typed->qualifier != NULL : joins);
  g_autofree char *text = NULL;

  if (!namesakes.found)
    {
      mr_import_fail (draft->import, piece->origin.end > 0 ? piece->origin : draft->span,
                      MR_ERROR_INVALID,
                      _ ("Column “%s” of an outer query cannot be drawn here. Use it in the "
                         "subquery’s WHERE or select list, or join its table within the subquery."),
                      pin->name);
      return;
    }
  if (typed != NULL && !namesakes.siblings && mr_name_equal (typed->name, pin->name)
      && (typed->qualifier != NULL ? mr_name_equal (typed->qualifier, pin->owner->name) : !qualify))
    {
      append_sql (draft->import, piece->origin, out);
      return;
    }
  text = mr_format_column (qualify ? pin->owner->name : NULL, pin->name);
  g_string_append (out, text);
}

static char *
print_entry (const MrDraft *draft, MrEntry *entry)
{
  GString *out = g_string_new (NULL);

  entry->places = mr_import_array (draft->import, sizeof (int));
  for (guint i = 0; i < entry->phrase->pieces->len; i++)
    {
      const MrPiece *piece = &g_array_index (entry->phrase->pieces, MrPiece, i);
      int place = (int) out->len;

      g_array_append_val (entry->places, place);
      if (piece->text != NULL)
        g_string_append (out, piece->text);
      else if (piece->pin != NULL)
        append_pin (draft, piece, out);
      else
        append_sql (draft->import, piece->origin, out);
    }
  return g_string_free (out, FALSE);
}

static MrComponent *
make_component (const MrDraft *draft)
{
  MrComponent *component = mr_component_new (draft->kind, draft->name);

  for (guint port = 0; port < draft->inputs->len; port++)
    mr_component_set_input (component, port, ((MrDraft *) draft->inputs->pdata[port])->name);
  if (draft->recursion != NULL)
    mr_properties_set (component->properties, "of", draft->recursion->name);
  for (guint i = 0; i < draft->entries->len; i++)
    {
      MrEntry *entry = &g_array_index (draft->entries, MrEntry, i);
      g_autofree char *text = print_entry (draft, entry);

      if (entry->property == NULL)
        mr_component_add_item (component, entry->role, entry->pin != NULL ? entry->pin->name : NULL,
                               text);
      else if (g_strcmp0 (mr_component_get (component, entry->property), text) != 0)
        mr_properties_set (component->properties, entry->property, text);
    }
  return component;
}

static const MrEntry *
find_entry (const MrDraft *draft, const MrProblem *problem)
{
  int item = 0;

  for (guint i = 0; i < draft->entries->len; i++)
    {
      const MrEntry *entry = &g_array_index (draft->entries, MrEntry, i);

      if (entry->property != NULL ? g_strcmp0 (entry->property, problem->property) == 0
                                  : item++ == problem->item)
        return entry;
    }
  return NULL;
}

/* Returns: the SQL that gave @where in the text of @entry, or all of it if @where is empty. */
static MrSpan
trace_back (const MrEntry *entry, MrSpan where)
{
  MrSpan found = { 0, 0 };

  if (where.start == where.end)
    where = (MrSpan){ 0, G_MAXINT };
  for (guint i = 0; i < entry->places->len; i++)
    {
      const MrPiece *piece = &g_array_index (entry->phrase->pieces, MrPiece, i);
      int start = g_array_index (entry->places, int, i);
      int end = i + 1 < entry->places->len ? g_array_index (entry->places, int, i + 1) : G_MAXINT;
      MrSpan origin = piece->origin;

      if (end <= where.start || start >= where.end || origin.start == origin.end)
        continue;
      if (piece->pin == NULL && piece->text == NULL)
        {
          origin.end = origin.start + MIN (origin.end - origin.start, where.end - start);
          origin.start += MAX (where.start - start, 0);
        }
      found = found.end == 0
                  ? origin
                  : (MrSpan){ MIN (found.start, origin.start), MAX (found.end, origin.end) };
    }
  return found;
}

static const char *
get_draft_name (gconstpointer draft)
{
  return ((const MrDraft *) draft)->name;
}

static void
report (MrImport *self, const GPtrArray *drafts, const MrProblem *problem)
{
  int index =
      problem->component != NULL ? mr_name_find (drafts, get_draft_name, problem->component) : -1;
  const MrDraft *draft = index >= 0 ? drafts->pdata[index] : NULL;
  const MrEntry *entry = draft != NULL ? find_entry (draft, problem) : NULL;
  MrSpan where = entry != NULL ? trace_back (entry, problem->where) : (MrSpan){ 0, 0 };
  gboolean at_target = draft != NULL && draft->kind == MR_COMPONENT_TARGET;

  /* A target's key and scope are not in the SQL: the caller may still set them. */
  if (at_target && entry == NULL)
    return;
  if (where.end == 0 && draft != NULL && !at_target)
    where = draft->span;
  mr_import_fail (self, where, (MrError) problem->code, "%s", problem->message);
}

MrMapping *
mr_import_emit (MrImport *self, MrDraft *end, const char *name)
{
  const GPtrArray *drafts = list_reached (self, end);
  g_autoptr (MrMapping) mapping = mr_mapping_new (name);
  g_autoptr (MrAnalysis) analysis = NULL;
  const GPtrArray *problems;

  if (drafts->len > MR_MAPPING_MAX_COMPONENTS)
    return mr_import_fail (
        self, (MrSpan){ 0, 0 }, MR_ERROR_LIMIT,
        _ ("The SELECT needs more than %d components. Split it into several mappings."),
        MR_MAPPING_MAX_COMPONENTS);
  give_names (self, drafts);
  for (guint i = 0; i < drafts->len; i++)
    g_ptr_array_add (mapping->components, make_component (drafts->pdata[i]));
  if (self->error != NULL)
    return NULL;

  analysis = mr_analysis_new (self->project, mapping);
  problems = mr_analysis_get_problems (analysis);
  for (guint i = 0; i < problems->len && self->error == NULL; i++)
    if (!((const MrProblem *) problems->pdata[i])->warning)
      report (self, drafts, problems->pdata[i]);
  return self->error == NULL ? g_steal_pointer (&mapping) : NULL;
}
