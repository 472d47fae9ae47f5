#include "editors/mr-how-page.h"

#include "base/mr-names.h"
#include "common/mr-property-rows.h"
#include "editors/mr-plan-view.h"
#include "editors/mr-strategy-card.h"
#include "editors/mr-target-rows.h"
#include "panels/mr-retirement.h"
#include "plan/mr-plan.h"
#include "plan/target/mr-outbox.h"
#include "query/mr-serving-rows.h"
#include "run/mr-footprint.h"
#include "run/query/mr-virtual-run.h"

struct _MrHowPage
{
  AdwBin parent_instance;

  GtkBox *strategies, *settings, *targets;
  MrPlanView *plan;

  MrDocument *document;
  char *mapping;
  GtkWidget *cards[MR_N_STRATEGIES];
  MrPropertyRows *rows;
  MrServingRows *serving;
  GStrv captures, loads; /* the modules that @rows offer */
};

G_DEFINE_FINAL_TYPE (MrHowPage, mr_how_page, ADW_TYPE_BIN)

static gboolean
edit_mapping (MrEdit *edit, const char *property, const char *value, gpointer self, GError **error)
{
  return mr_edit_set_property (edit, MR_OBJECT_MAPPING, MR_HOW_PAGE (self)->mapping, property,
                               value, error);
}

/* Returns: whether *@names changed. */
static gboolean
update_names (MrHowPage *self, GStrv *names, MrModuleKind kind, MrStrategy strategy)
{
  g_auto (GStrv) earlier = *names;

  *names = mr_list_module_names (mr_document_get_project (self->document), kind, strategy);
  return earlier == NULL
         || !g_strv_equal ((const char *const *) earlier, (const char *const *) *names);
}

static void
add_row (MrHowPage *self, const char *property, GStrv choices)
{
  mr_property_rows_add (
      self->rows,
      mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_MAPPING), property, NULL),
      (const char *const *) choices);
}

static void
show_rows (MrHowPage *self, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) load =
      mr_run_list_mappings (mr_document_get_project (self->document), self->mapping);
  MrStrategy strategy = mr_strategy_for_load (load, MR_STRATEGY_UNSET);
  gboolean changed = update_names (self, &self->captures, MR_MODULE_CAPTURE, strategy);

  if (update_names (self, &self->loads, MR_MODULE_LOAD, strategy) || changed)
    {
      mr_property_rows_set_specs (self->rows, NULL, NULL);
      add_row (self, "capture", self->captures);
      add_row (self, "load", self->loads);
      add_row (self, "group", NULL);
    }
  mr_property_rows_set_values (self->rows, mapping->object.properties);
  mr_serving_rows_show (self->serving, mr_document_get_project (self->document), mapping);
}

static void
show_targets (MrHowPage *self, const MrMapping *mapping)
{
  GtkWidget *rows = gtk_widget_get_first_child (GTK_WIDGET (self->targets));

  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      if (component->kind != MR_COMPONENT_TARGET)
        continue;
      if (rows == NULL)
        {
          rows = mr_target_rows_new (self->document);
          gtk_box_append (self->targets, rows);
        }
      mr_target_rows_show (MR_TARGET_ROWS (rows), self->mapping, component);
      rows = gtk_widget_get_next_sibling (rows);
    }
  for (GtkWidget *next; rows != NULL; rows = next)
    {
      next = gtk_widget_get_next_sibling (rows);
      gtk_box_remove (self->targets, rows);
    }
}

/* The card can still be chosen, as another context may have the target in a database. */
static void
show_refusal (MrHowPage *self, const MrMapping *mapping)
{
  const MrDatastore *target = mr_mapping_find_cluster_target (
      mr_document_get_project (self->document), mr_document_get_context (self->document), mapping);
  g_autofree char *reason =
      target != NULL ? g_strdup_printf (_ ("Refused for “%s”: a cycle there takes a second or "
                                           "more, and adds files that slow its readers."),
                                        target->object.name)
                     : NULL;

  mr_strategy_card_set_refusal (MR_STRATEGY_CARD (self->cards[MR_STRATEGY_REALTIME]), reason);
}

static void
refresh (MrHowPage *self)
{
  const MrProject *project = mr_document_get_project (self->document);
  const MrMapping *mapping =
      self->mapping != NULL ? mr_project_get (project, MR_OBJECT_MAPPING, self->mapping) : NULL;

  if (mapping == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (self->cards[mr_mapping_get_strategy (mapping)]),
                                TRUE);
  show_refusal (self, mapping);
  show_rows (self, mapping);
  show_targets (self, mapping);
  /* The settings of a load matter little while nothing is loaded. */
  gtk_box_reorder_child_after (self->settings, GTK_WIDGET (self->serving),
                               mr_mapping_is_virtual (mapping) ? NULL : GTK_WIDGET (self->targets));
  mr_plan_view_plan (self->plan, project, self->mapping, mr_document_get_context (self->document),
                     NULL);
}

/* A capture module that cannot serve the new strategy would stay chosen, to no effect. */
static gboolean
set_strategy (MrHowPage *self, MrEdit *edit, MrStrategy strategy, GError **error)
{
  const MrProject *project = mr_document_get_project (self->document);
  const char *capture =
      mr_object_get (mr_project_get (project, MR_OBJECT_MAPPING, self->mapping), "capture");
  g_autoptr (MrModule) module = capture != NULL ? mr_module_find (project, capture, NULL) : NULL;

  return edit_mapping (edit, "strategy", mr_strategy_get_name (strategy), self, error)
         && mr_virtual_check_change (project, mr_edit_get_draft (edit), error)
         && (module == NULL || strategy == MR_STRATEGY_VIRTUAL
             || mr_module_serves (module, strategy)
             || edit_mapping (edit, "capture", NULL, self, error));
}

static void
on_strategy (MrHowPage *self, GtkWidget *card)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Change Strategy"));
  g_autoptr (MrProject) before = mr_project_ref (mr_document_get_project (self->document));
  const MrMapping *was = mr_project_get (before, MR_OBJECT_MAPPING, self->mapping);
  g_autoptr (GError) error = NULL;

  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_N_STRATEGIES; strategy++)
    if (self->cards[strategy] == card)
      set_strategy (self, edit, strategy, &error);
  if (!mr_document_commit (self->document, edit, error))
    refresh (self);
  else if (card == self->cards[MR_STRATEGY_VIRTUAL] && !mr_mapping_is_virtual (was))
    mr_retirement_start (self->document, before, was);
}

static void
mr_how_page_finalize (GObject *object)
{
  MrHowPage *self = MR_HOW_PAGE (object);

  g_object_unref (self->document);
  g_free (self->mapping);
  g_strfreev (self->captures);
  g_strfreev (self->loads);
  G_OBJECT_CLASS (mr_how_page_parent_class)->finalize (object);
}

static void
mr_how_page_class_init (MrHowPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_how_page_finalize;
  g_type_ensure (MR_TYPE_PLAN_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-how-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrHowPage, strategies);
  gtk_widget_class_bind_template_child (widget_class, MrHowPage, settings);
  gtk_widget_class_bind_template_child (widget_class, MrHowPage, targets);
  gtk_widget_class_bind_template_child (widget_class, MrHowPage, plan);
}

static void
mr_how_page_init (MrHowPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_N_STRATEGIES; strategy++)
    {
      GtkWidget *card = mr_strategy_card_new (strategy);

      gtk_toggle_button_set_group (GTK_TOGGLE_BUTTON (card),
                                   GTK_TOGGLE_BUTTON (self->cards[strategy - 1]));
      g_signal_connect_object (card, "clicked", G_CALLBACK (on_strategy), self, G_CONNECT_SWAPPED);
      gtk_box_append (self->strategies, card);
      self->cards[strategy] = card;
    }
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
}

GtkWidget *
mr_how_page_new (MrDocument *document)
{
  MrHowPage *self = g_object_new (MR_TYPE_HOW_PAGE, NULL);

  self->document = g_object_ref (document);
  self->rows = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_mapping, self));
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->rows), _ ("Reading the sources"));
  adw_preferences_group_set_description (ADW_PREFERENCES_GROUP (self->rows),
                                         _ ("Millrace chooses the modules that are not set."));
  gtk_box_prepend (self->settings, GTK_WIDGET (self->rows));
  self->serving = MR_SERVING_ROWS (mr_serving_rows_new (document, edit_mapping, self));
  gtk_box_append (self->settings, GTK_WIDGET (self->serving));
  gtk_widget_set_sensitive (GTK_WIDGET (self->strategies), !mr_document_is_read_only (document));
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
mr_how_page_set_mapping (MrHowPage *self, const char *name)
{
  if (g_strcmp0 (self->mapping, name) == 0)
    return;
  mr_set_string (&self->mapping, name);
  refresh (self);
}
