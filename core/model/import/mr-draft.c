/* Components before they have names. */
#include "model/import/mr-import.h"

/* Well above what a mapping within its own limits needs, trials included. */
#define MAX_DRAFTS (20 * MR_MAPPING_MAX_COMPONENTS)
#define MAX_COLUMNS 4000000

static void
count_columns (MrDraft *self, guint n)
{
  self->import->n_columns += n;
  if (self->import->drafts->len > MAX_DRAFTS || self->import->n_columns > MAX_COLUMNS
      || self->pins->len > MR_MAPPING_MAX_COLUMNS)
    mr_import_fail (self->import, self->span, MR_ERROR_LIMIT,
                    _ ("The SELECT has too many steps or columns to draw. Split it into several "
                       "mappings."));
}

MrDraft *
mr_draft_new (MrImport *import, MrComponentKind kind, const char *name, MrDraft *input, MrSpan span)
{
  MrDraft *self = mr_import_new (import, MrDraft);

  self->import = import;
  self->kind = kind;
  self->name = name;
  self->topic = input != NULL ? input->topic : name;
  self->span = span;
  self->inputs = mr_import_list (import);
  self->pins = mr_import_list (import);
  self->entries = mr_import_array (import, sizeof (MrEntry));
  if (input != NULL)
    g_ptr_array_add (self->inputs, input);
  g_ptr_array_add (import->drafts, self);
  count_columns (self, 0);
  return self;
}

static void
pass_pins (MrDraft *self, const MrDraft *input)
{
  g_ptr_array_extend (self->pins, input->pins, NULL, NULL);
  count_columns (self, input->pins->len);
}

MrDraft *
mr_draft_new_passing (MrComponentKind kind, const char *name, MrDraft *input, MrSpan span)
{
  MrDraft *self = mr_draft_new (input->import, kind, name, input, span);

  pass_pins (self, input);
  if (kind == MR_COMPONENT_EXPRESSION)
    mr_draft_set (self, "keep", "true");
  return self;
}

MrDraft *
mr_draft_new_filter (MrDraft *input, MrPhrase *condition, MrSpan span)
{
  const char *name =
      mr_import_printf (input->import, "where_%s", mr_phrase_get_topic (condition, "constant"));
  MrDraft *self = mr_draft_new_passing (MR_COMPONENT_FILTER, name, input, span);

  mr_draft_set_phrase (self, "condition", condition);
  return self;
}

MrDraft *
mr_draft_new_join (const char *type, MrDraft *left, MrDraft *right, const GPtrArray *conditions,
                   MrSpan span)
{
  MrImport *import = left->import;
  gboolean lookup = g_str_equal (type, "first") || g_str_equal (type, "error");
  gboolean inner = g_str_equal (type, "inner") || g_str_equal (type, "cross");
  gboolean semi = g_str_equal (type, "semi");
  gboolean anti = g_str_equal (type, "anti");
  const char *prefix = anti ? "without" : "with";
  MrDraft *self = mr_draft_new_passing (
      lookup ? MR_COMPONENT_LOOKUP : MR_COMPONENT_JOIN,
      mr_import_printf (import, "%s_%s", semi ? "has" : prefix, right->topic), left, span);

  g_ptr_array_add (self->inputs, right);
  if (!semi && !anti)
    pass_pins (self, right);
  if (inner)
    type = conditions->len > 0 ? "inner" : "cross";
  mr_draft_set (self, lookup ? "multiple" : "type", type);
  if (conditions->len > 0 || (!inner && !lookup))
    mr_draft_set_phrase (self, "condition", mr_phrase_and (import, conditions));
  return self;
}

MrDraft *
mr_draft_new_stack (MrComponentKind kind, const char *operation, const GPtrArray *inputs,
                    MrSpan span)
{
  const MrDraft *first = inputs->pdata[0];
  char *name =
      mr_import_keep (first->import, g_strdelimit (g_strdup (operation), " ", '_'), g_free);
  MrDraft *self = mr_draft_new (
      first->import, kind,
      strchr (name, '_') != NULL ? name : mr_import_printf (first->import, "%s_distinct", name),
      NULL, span);

  self->topic = first->topic;
  g_ptr_array_extend (self->inputs, (GPtrArray *) inputs, NULL, NULL);
  mr_draft_set (self, "operation", operation);
  for (guint i = 0; i < first->pins->len; i++)
    mr_draft_add_pin (self, ((MrPin *) first->pins->pdata[i])->name);
  return self;
}

MrDraft *
mr_draft_new_single_row (MrImport *import, MrSpan span)
{
  return mr_draft_new (import, MR_COMPONENT_VALUES, "one_row", NULL, span);
}

void
mr_draft_choose_name (MrDraft *self, const char *name)
{
  self->name = name;
  self->chosen = TRUE;
}

void
mr_draft_set (MrDraft *self, const char *property, const char *value)
{
  mr_draft_set_phrase (self, property, mr_phrase_new (self->import, MR_STANDS_ALONE, "%s", value));
}

void
mr_draft_set_phrase (MrDraft *self, const char *property, MrPhrase *phrase)
{
  MrEntry entry = { .property = property, .phrase = phrase };

  for (guint i = 0; i < self->entries->len; i++)
    if (g_strcmp0 (g_array_index (self->entries, MrEntry, i).property, property) == 0)
      g_array_remove_index (self->entries, i);
  g_array_append_val (self->entries, entry);
}

void
mr_pin_rename (MrPin *self, const char *name)
{
  g_autofree char *folded = g_utf8_casefold (name, -1);

  self->name = g_string_chunk_insert_const (self->owner->import->strings, name);
  self->folded = g_string_chunk_insert_const (self->owner->import->strings, folded);
}

MrPin *
mr_draft_add_pin (MrDraft *self, const char *name)
{
  MrPin *pin = mr_import_new (self->import, MrPin);

  pin->owner = self;
  pin->id = (int) self->import->pins->len;
  mr_pin_rename (pin, name);
  g_ptr_array_add (self->import->pins, pin);
  g_ptr_array_add (self->pins, pin);
  count_columns (self, 1);
  return pin;
}

/* Each name remembers its last number, so that many columns of one name take linear time. */
static void
make_unique (MrPin *pin)
{
  MrDraft *draft = pin->owner;
  MrPin base = *pin;
  guint number;

  if (draft->numbers == NULL)
    draft->numbers = mr_import_table (draft->import);
  number = MAX (GPOINTER_TO_UINT (g_hash_table_lookup (draft->numbers, base.folded)), 1);
  while (g_hash_table_contains (draft->numbers, pin->folded))
    mr_pin_rename (pin, mr_import_printf (draft->import, "%s_%u", base.name, ++number));
  g_hash_table_insert (draft->numbers, (gpointer) pin->folded, NULL);
  g_hash_table_insert (draft->numbers, (gpointer) base.folded, GUINT_TO_POINTER (number));
}

MrPin *
mr_draft_add_column (MrDraft *self, MrItemRole role, const char *name, MrPhrase *phrase)
{
  MrEntry entry = { .role = role, .pin = mr_draft_add_pin (self, name), .phrase = phrase };

  make_unique (entry.pin);
  g_array_append_val (self->entries, entry);
  return entry.pin;
}

void
mr_draft_add_item (MrDraft *self, MrItemRole role, MrPhrase *phrase)
{
  MrEntry entry = { .role = role, .phrase = phrase };

  g_array_append_val (self->entries, entry);
}

gboolean
mr_draft_has (const MrDraft *self, const MrPin *pin)
{
  return g_ptr_array_find (self->pins, pin, NULL);
}

guint
mr_draft_count (const MrDraft *self, const GPtrArray *pins)
{
  guint count = 0;

  for (guint i = 0; i < pins->len; i++)
    count += mr_draft_has (self, pins->pdata[i]);
  return count;
}
