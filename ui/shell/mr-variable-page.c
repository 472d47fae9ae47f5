#include "shell/mr-variable-page.h"

#include "common/mr-property-rows.h"
#include "warehouse/mr-query-group.h"

struct _MrVariablePage
{
  MrPage parent_instance;
  MrPropertyRows *general, *values;
  GStrv contexts;        /* those that @values has rows for */
  MrPropertySpec *specs; /* of those rows; their strings are interned */
};

G_DEFINE_FINAL_TYPE (MrVariablePage, mr_variable_page, MR_TYPE_PAGE)

static void
list_contexts (MrVariablePage *self, const char **contexts)
{
  g_autofree MrPropertySpec *old_specs = self->specs;

  g_strfreev (self->contexts);
  self->contexts = g_strdupv ((GStrv) contexts);
  self->specs = g_new0 (MrPropertySpec, g_strv_length (self->contexts) + 1);
  for (guint i = 0; contexts[i] != NULL; i++)
    {
      g_autofree char *name = g_strconcat ("value.", contexts[i], NULL);
      g_autofree char *title = g_strdup_printf (_ ("Value in “%s”"), contexts[i]);

      self->specs[i].name = g_intern_string (name);
      self->specs[i].title = g_intern_string (title);
    }
  mr_property_rows_set_specs (self->values, self->specs, NULL);
}

static void
mr_variable_page_refresh (MrPage *page)
{
  MrVariablePage *self = MR_VARIABLE_PAGE (page);
  const MrVariable *variable = mr_page_get_object (page);
  g_autofree const char **contexts =
      mr_project_list_contexts (mr_document_get_project (mr_page_get_document (page)));
  g_autofree char *title = g_markup_escape_text (variable->object.name, -1);
  g_autofree char *usage =
      g_markup_printf_escaped (_ ("An expression reads it as var('%s')."), variable->object.name);

  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->general), title);
  adw_preferences_group_set_description (ADW_PREFERENCES_GROUP (self->general), usage);
  mr_property_rows_set_values (self->general, variable->object.properties);
  if (self->contexts == NULL || !g_strv_equal (contexts, (const char *const *) self->contexts))
    list_contexts (self, contexts);
  for (guint i = 0; contexts[i] != NULL; i++)
    mr_property_rows_set_value (self->values, self->specs[i].name,
                                g_hash_table_lookup (variable->values, contexts[i]));
}

static void
mr_variable_page_constructed (GObject *object)
{
  static const char *const types[] = { "text", "integer", "decimal(18,2)", "float",       "boolean",
                                       "date", "time",    "timestamp",     "timestamptz", "uuid",
                                       NULL };
  MrVariablePage *self = MR_VARIABLE_PAGE (object);
  MrDocument *document = mr_page_get_document (MR_PAGE (self));
  AdwPreferencesPage *page = ADW_PREFERENCES_PAGE (adw_preferences_page_new ());

  G_OBJECT_CLASS (mr_variable_page_parent_class)->constructed (object);
  self->general = MR_PROPERTY_ROWS (mr_property_rows_new (document, mr_property_edit_page, self));
  self->values = MR_PROPERTY_ROWS (mr_property_rows_new (document, mr_property_edit_page, self));
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (MR_OBJECT_VARIABLE);
       spec->name != NULL; spec++)
    if (spec->kind != MR_PROPERTY_SQL)
      mr_property_rows_add (self->general, spec, spec->kind == MR_PROPERTY_TYPE ? types : NULL);
  g_object_set (self->values, "title", _ ("Values"), "description",
                _ ("A context without a value uses that of the default context."), NULL);
  adw_preferences_page_add (page, ADW_PREFERENCES_GROUP (self->general));
  adw_preferences_page_add (page, ADW_PREFERENCES_GROUP (self->values));
  adw_preferences_page_add (page, ADW_PREFERENCES_GROUP (mr_query_group_new (MR_PAGE (self))));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (page));
}

static void
mr_variable_page_finalize (GObject *object)
{
  g_strfreev (MR_VARIABLE_PAGE (object)->contexts);
  g_free (MR_VARIABLE_PAGE (object)->specs);
  G_OBJECT_CLASS (mr_variable_page_parent_class)->finalize (object);
}

static void
mr_variable_page_class_init (MrVariablePageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mr_variable_page_constructed;
  G_OBJECT_CLASS (klass)->finalize = mr_variable_page_finalize;
  MR_PAGE_CLASS (klass)->refresh = mr_variable_page_refresh;
}

static void
mr_variable_page_init (MrVariablePage *self)
{
}

MrPage *
mr_variable_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_VARIABLE_PAGE, document, MR_OBJECT_VARIABLE, name);
}
