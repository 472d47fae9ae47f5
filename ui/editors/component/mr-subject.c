#include "editors/component/mr-subject.h"

#include "base/mr-names.h"
#include "edit/mr-edit-recipe.h"

/* Fast typing is saved in the pauses, as each save redraws every view of the mapping. */
#define TYPING_PAUSE_MS 150

struct _MrSubject
{
  GObject parent_instance;

  MrDocument *document;
  char *mapping;
  char *component;
  char *next_name; /* while the component is being renamed */
  MrAnalysis *analysis;
  const MrNode *node;
  MrModule *module; /* (nullable) */
  gboolean gone;

  MrSlot typed_slot;
  char *typed;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrSubject, mr_subject, G_TYPE_OBJECT)

static guint changed_signal, renamed_signal;

static void
follow_document (MrSubject *self)
{
  MrAnalysis *analysis = mr_document_get_analysis (self->document, self->mapping);
  const char *name = self->next_name != NULL ? self->next_name : self->component;
  const MrNode *node =
      analysis != NULL && name != NULL ? mr_analysis_find_node (analysis, name) : NULL;
  g_autoptr (MrAnalysis) earlier = NULL;

  self->gone = analysis == NULL || (name != NULL && node == NULL)
               || (self->node != NULL && node->component->kind != self->node->component->kind);
  if (!self->gone && analysis != self->analysis)
    {
      earlier = g_steal_pointer (&self->analysis);
      self->analysis = mr_analysis_ref (analysis);
      self->node = node;
      g_clear_pointer (&self->module, mr_module_unref);
      if (node != NULL && node->component->kind == MR_COMPONENT_TARGET)
        self->module = mr_module_find (mr_analysis_get_project (analysis),
                                       mr_component_get (node->component, "module"), NULL);
      mr_set_string (&self->component, node != NULL ? node->component->name : NULL);
    }
  g_signal_emit (self, changed_signal, 0);
}

static void
follow_rename (MrSubject *self, int kind, const char *old_name, const char *new_name)
{
  if (kind == MR_OBJECT_MAPPING && g_str_equal (old_name, self->mapping))
    mr_set_string (&self->mapping, new_name);
}

static void
mr_subject_finalize (GObject *object)
{
  MrSubject *self = MR_SUBJECT (object);

  g_object_unref (self->document);
  g_clear_pointer (&self->analysis, mr_analysis_unref);
  g_clear_pointer (&self->module, mr_module_unref);
  g_free (self->mapping);
  g_free (self->component);
  g_free (self->typed);
  G_OBJECT_CLASS (mr_subject_parent_class)->finalize (object);
}

static void
mr_subject_class_init (MrSubjectClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_subject_finalize;
  changed_signal = g_signal_new ("changed", MR_TYPE_SUBJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
  renamed_signal = g_signal_new ("renamed", MR_TYPE_SUBJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);
}

static void
mr_subject_init (MrSubject *self)
{
}

MrSubject *
mr_subject_new (MrDocument *document, const char *mapping, const char *component)
{
  g_autoptr (MrSubject) self = g_object_new (MR_TYPE_SUBJECT, NULL);

  self->document = g_object_ref (document);
  self->mapping = g_strdup (mapping);
  self->component = g_strdup (component);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_document), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "renamed", G_CALLBACK (follow_rename), self,
                           G_CONNECT_SWAPPED);
  follow_document (self);
  return self->gone ? NULL : g_steal_pointer (&self);
}

void
mr_subject_watch (MrSubject *self, gpointer watcher, GCallback refresh)
{
  g_signal_connect_object (self, "changed", refresh, watcher, G_CONNECT_SWAPPED);
  ((void (*) (gpointer)) refresh) (watcher);
}

gboolean
mr_subject_is_gone (MrSubject *self)
{
  return self->gone;
}

gboolean
mr_subject_is_renaming (MrSubject *self)
{
  return self->next_name != NULL;
}

MrDocument *
mr_subject_get_document (MrSubject *self)
{
  return self->document;
}

const MrAnalysis *
mr_subject_get_analysis (MrSubject *self)
{
  return self->analysis;
}

const char *
mr_subject_get_mapping_name (MrSubject *self)
{
  return self->mapping;
}

const MrNode *
mr_subject_get_node (MrSubject *self)
{
  return self->node;
}

MrModule *
mr_subject_get_module (MrSubject *self)
{
  return self->module;
}

const MrItem *
mr_subject_get_item (MrSubject *self, int index)
{
  const GPtrArray *items = self->node != NULL ? self->node->component->items : NULL;

  return items != NULL && index >= 0 && index < (int) items->len ? items->pdata[index] : NULL;
}

static const MrProperties *
get_properties (MrSubject *self)
{
  return self->node != NULL ? self->node->component->properties
                            : mr_analysis_get_mapping (self->analysis)->object.properties;
}

/* Returns: (nullable): what follows @prefix. */
static const char *
strip (const char *property, const char *prefix)
{
  return g_str_has_prefix (property, prefix) ? property + strlen (prefix) : NULL;
}

const MrPropertySpec *
mr_subject_get_spec (MrSubject *self, const char *property)
{
  const char *option = strip (property, MR_OPTION_PREFIX);
  const char *setting = strip (property, MR_DATASTORE_PREFIX);

  if (option != NULL)
    return self->module != NULL ? mr_property_spec_find (self->module->options, option, NULL)
                                : NULL;
  if (setting != NULL)
    return mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_DATASTORE), setting, NULL);
  return mr_property_spec_find (mr_properties_get_specs (get_properties (self)), property, NULL);
}

const MrProblem *
mr_subject_find_problem (MrSubject *self, MrSlot slot)
{
  const GPtrArray *problems = mr_analysis_get_problems (self->analysis);

  for (guint i = 0;
       i < problems->len && (slot.kind == MR_SLOT_PROPERTY || slot.kind == MR_SLOT_TEXT); i++)
    {
      const MrProblem *problem = problems->pdata[i];

      if (problem->item == slot.index && g_strcmp0 (problem->component, self->component) == 0
          && (slot.index >= 0 || g_strcmp0 (problem->property, slot.property) == 0))
        return problem;
    }
  return NULL;
}

static int
find_column (MrSubject *self, int item)
{
  return mr_subject_get_item (self, item) != NULL
             ? mr_node_get_item_column (self->node, (guint) item)
             : -1;
}

static char *
dup_chosen_type (MrSubject *self, const MrItem *item)
{
  const MrDatastore *datastore = self->node->datastore;
  const MrColumn *column = datastore != NULL && item != NULL && item->name != NULL
                               ? mr_datastore_find_column (datastore, item->name)
                               : NULL;

  return column != NULL && column->declared ? mr_type_to_string (column->type) : g_strdup ("");
}

static gboolean
is_typing (MrSubject *self, MrSlot slot)
{
  return self->typed != NULL && slot.kind == self->typed_slot.kind
         && slot.index == self->typed_slot.index
         && g_strcmp0 (slot.property, self->typed_slot.property) == 0;
}

static const char *
get_property (MrSubject *self, const char *property)
{
  const char *option = strip (property, MR_OPTION_PREFIX);
  const char *setting = strip (property, MR_DATASTORE_PREFIX);
  const MrPropertySpec *spec = mr_subject_get_spec (self, property);
  const MrItem *item;

  if (option == NULL && setting == NULL)
    return mr_properties_get (get_properties (self), property);
  if (setting != NULL && self->node->datastore != NULL)
    return mr_object_get (self->node->datastore, setting);
  for (int i = 0; option != NULL && (item = mr_subject_get_item (self, i)) != NULL; i++)
    if (item->role == MR_ITEM_OPTION && mr_name_equal (item->name, option))
      return item->text;
  return spec != NULL ? spec->fallback : NULL;
}

char *
mr_subject_dup_value (MrSubject *self, MrSlot slot)
{
  const MrItem *item = mr_subject_get_item (self, slot.index);
  const char *value = NULL;

  if (is_typing (self, slot))
    return g_strdup (self->typed);
  switch (slot.kind)
    {
    case MR_SLOT_PROPERTY:
      value = get_property (self, slot.property);
      break;
    case MR_SLOT_PORT:
      if (slot.index < (int) self->node->component->inputs->len)
        value = self->node->component->inputs->pdata[slot.index];
      break;
    case MR_SLOT_NAME:
      value = item != NULL ? item->name : self->component;
      break;
    case MR_SLOT_TEXT:
      value = item != NULL ? item->text : NULL;
      break;
    case MR_SLOT_TYPE:
      return dup_chosen_type (self, item);
    case MR_SLOT_KEY:
      value = mr_node_has_key_column (self->node, (guint) find_column (self, slot.index)) ? "true"
                                                                                          : "false";
      break;
    }
  return g_strdup (value != NULL ? value : "");
}

static gboolean
edit_column (MrSubject *self, MrEdit *edit, MrSlot slot, const char *value, GError **error)
{
  int column = find_column (self, slot.index);

  if (column < 0 || self->node->datastore == NULL)
    return mr_fail (error, MR_ERROR_INVALID, _ ("Name the target’s table and this column first."));
  if (slot.kind == MR_SLOT_KEY)
    return mr_edit_mark_key (edit, self->mapping, self->node, (guint) column,
                             g_str_equal (value, "true"), error);
  return mr_edit_set_column (edit, self->node->datastore->object.name,
                             mr_subject_get_item (self, slot.index)->name, "type", value, error);
}

static gboolean
edit_property (MrSubject *self, MrEdit *edit, const char *property, const char *value,
               GError **error)
{
  const MrPropertySpec *spec = mr_subject_get_spec (self, property);
  const char *setting = strip (property, MR_DATASTORE_PREFIX);
  g_autofree char *normal = NULL;

  if (spec == NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND, _ ("The module no longer has this option."));
  if (setting != NULL && self->node->datastore == NULL)
    return mr_fail (error, MR_ERROR_INVALID, _ ("Name the target’s table first."));
  if (setting != NULL)
    return mr_edit_set_property (edit, MR_OBJECT_DATASTORE, self->node->datastore->object.name,
                                 setting, value, error);
  if (spec->kind == MR_PROPERTY_MODULE)
    return mr_workspace_set_target_module (edit, self->mapping, self->component, value, error);
  if (strip (property, MR_OPTION_PREFIX) != NULL && *value != '\0'
      && (normal = mr_property_spec_normalize (spec, value, error)) == NULL)
    return FALSE;
  return mr_edit_set_component (edit, self->mapping, self->component, property,
                                normal != NULL ? normal : value, error);
}

static gboolean
edit_value (MrSubject *self, MrEdit *edit, MrSlot slot, const char *value, GError **error)
{
  const char *mapping = self->mapping, *component = self->component;
  guint index = (guint) slot.index;

  switch (slot.kind)
    {
    case MR_SLOT_PROPERTY:
      if (component == NULL)
        return mr_edit_set_property (edit, MR_OBJECT_MAPPING, mapping, slot.property, value, error);
      return edit_property (self, edit, slot.property, value, error);
    case MR_SLOT_PORT:
      return *value != '\0' ? mr_edit_link (edit, mapping, value, component, index, error)
                            : mr_edit_unlink (edit, mapping, component, index, error);
    case MR_SLOT_NAME:
      return slot.index >= 0 ? mr_edit_rename_item (edit, mapping, component, index, value, error)
                             : mr_edit_rename_component (edit, mapping, component, value, error);
    case MR_SLOT_TEXT:
      return mr_edit_set_item (edit, mapping, component, index, value, error);
    default:
      return edit_column (self, edit, slot, value, error);
    }
}

static gboolean
save (MrSubject *self, MrSlot slot, const char *value, gboolean merge, GError **error)
{
  g_autofree char *label = g_strdup_printf (
      slot.kind == MR_SLOT_NAME && slot.index < 0 ? _ ("Rename “%s”") : _ ("Change “%s”"),
      self->component != NULL ? self->component : self->mapping);
  g_autofree char *key = g_strdup_printf ("%s\n%s\n%d\n%s", self->mapping, label, slot.index,
                                          slot.property != NULL ? slot.property : "");
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, label);

  if (merge)
    mr_edit_set_merge_key (edit, key);
  return edit_value (self, edit, slot, value, error)
         && mr_document_apply (self->document, edit, error);
}

gboolean
mr_subject_set_value (MrSubject *self, MrSlot slot, const char *value, GError **error)
{
  g_autoptr (MrSubject) held = g_object_ref (self);
  g_autofree char *old_name = g_strdup (self->component);
  g_autofree char *copy = g_strdup (value);
  gboolean renames = slot.kind == MR_SLOT_NAME && slot.index < 0;
  gboolean saved;

  mr_subject_flush (held);
  self->next_name = renames ? copy : NULL;
  saved = save (self, slot, copy, FALSE, error);
  self->next_name = NULL;
  if (saved && renames)
    g_signal_emit (self, renamed_signal, 0, old_name, self->component);
  return saved;
}

gboolean
mr_subject_flush (MrSubject *self)
{
  g_autoptr (MrSubject) held = g_object_ref (self);
  g_autofree char *typed = g_steal_pointer (&self->typed);
  g_autoptr (GError) error = NULL;

  g_clear_handle_id (&self->timer, g_source_remove);
  if (typed == NULL || self->gone || save (held, self->typed_slot, typed, TRUE, &error))
    return TRUE;
  /* It stays in its field, and the next flush tries again. */
  self->typed = g_steal_pointer (&typed);
  mr_document_notify (self->document, error->message);
  return FALSE;
}

static gboolean
on_pause (gpointer data)
{
  MrSubject *self = data;

  self->timer = 0;
  mr_subject_flush (self);
  return G_SOURCE_REMOVE;
}

void
mr_subject_type_value (MrSubject *self, MrSlot slot, const char *value)
{
  if (!is_typing (self, slot))
    mr_subject_flush (self);
  self->typed_slot = slot;
  mr_set_string (&self->typed, value);
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add_full (G_PRIORITY_DEFAULT, TYPING_PAUSE_MS, on_pause,
                                    g_object_ref (self), g_object_unref);
}

MrEdit *
mr_subject_edit (MrSubject *self, const char *label)
{
  mr_subject_flush (self);
  return mr_document_edit (self->document, label);
}
