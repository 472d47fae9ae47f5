#include "warehouse/mr-mapping-actions.h"

#include "common/mr-worker.h"
#include "km/mr-module.h"
#include "plan/target/mr-outbox.h"
#include "run/load/mr-turn.h"
#include "run/target/mr-compaction.h"
#include "warehouse/mr-backfill-dialog.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-patterns.h"

/* Returns: what to tell. */
static gpointer
make_turn (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  gboolean left;

  if (!mr_turn (errand->project, errand->name, &errand->options, &left, cancellable, error))
    return NULL;
  return g_strdup_printf (left ? _ ("The run of “%s” makes the turn in its next cycle")
                               : _ ("All changes of “%s” have reached its target"),
                          errand->name);
}

static void
tell (gpointer document, gpointer message, const GError *error, gpointer errand)
{
  mr_document_notify (document, message != NULL ? message : error->message);
}

static void
start (GtkWidget *page, const MrWork *work)
{
  MrDocument *document = mr_page_get_document (MR_PAGE (page));

  mr_worker_run (
      document, work,
      mr_errand_hold (mr_errand_new (document, mr_page_get_name (MR_PAGE (page)), NULL), document),
      NULL);
}

static void
turn (GtkWidget *page, const char *action, GVariant *parameter)
{
  static const MrWork work = { make_turn, tell, mr_errand_free, g_free };

  start (page, &work);
}

/* Returns: what to tell. */
static gpointer
make_compact (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  const char *names[] = { errand->name, NULL };
  g_autoptr (GArray) done =
      mr_compact (errand->project, names, &errand->options, cancellable, error);
  long long before = 0, after = 0;

  if (done == NULL)
    return NULL;
  for (guint i = 0; i < done->len; i++)
    {
      before += g_array_index (done, MrCompaction, i).before.files;
      after += g_array_index (done, MrCompaction, i).after.files;
    }
  return g_strdup_printf (_ ("Compacted “%s”. Files before: %lld, now: %lld"), errand->name, before,
                          after);
}

static void
compact (GtkWidget *page, const char *action, GVariant *parameter)
{
  static const MrWork work = { make_compact, tell, mr_errand_free, g_free };

  start (page, &work);
}

/* Returns: (nullable): the first target that says how old its rows are. */
static const MrComponent *
find_dated_target (const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      if (component->kind == MR_COMPONENT_TARGET
          && mr_component_get (component, "dated-by") != NULL)
        return component;
    }
  return NULL;
}

static void
backfill (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrPage *page = MR_PAGE (widget);

  mr_backfill_dialog_present (
      widget, mr_page_get_document (page), mr_page_get_name (page),
      mr_component_get (find_dated_target (mr_page_get_object (page)), "since"));
}

static void
infer (GtkWidget *page, const char *action, GVariant *parameter)
{
  mr_inference_ask (page, mr_page_get_document (MR_PAGE (page)), mr_page_get_name (MR_PAGE (page)));
}

static gboolean
has_turns (const MrProject *project, const MrComponent *component)
{
  g_autoptr (MrModule) module =
      component->kind == MR_COMPONENT_TARGET
          ? mr_module_find (project, mr_component_get (component, "module"), NULL)
          : NULL;
  g_autoptr (GHashTable) options = module != NULL ? mr_component_dup_options (component) : NULL;

  return module != NULL && mr_module_get_option (module, options, module->side.every) != NULL;
}

void
mr_mapping_actions_install (GtkWidgetClass *page_class)
{
  gtk_widget_class_install_action (page_class, "mapping.turn", NULL, turn);
  gtk_widget_class_install_action (page_class, "mapping.compact", NULL, compact);
  gtk_widget_class_install_action (page_class, "mapping.backfill", NULL, backfill);
  gtk_widget_class_install_action (page_class, "mapping.infer", NULL, infer);
}

void
mr_mapping_actions_update (MrPage *page)
{
  MrDocument *document = mr_page_get_document (page);
  const MrMapping *mapping = mr_page_get_object (page);
  gboolean turns = FALSE;

  for (guint i = 0; !turns && i < mapping->components->len; i++)
    turns = has_turns (mr_document_get_project (document), mapping->components->pdata[i]);
  gtk_widget_action_set_enabled (GTK_WIDGET (page), "mapping.turn", turns);
  gtk_widget_action_set_enabled (GTK_WIDGET (page), "mapping.compact",
                                 mr_mapping_find_cluster_target (mr_document_get_project (document),
                                                                 mr_document_get_context (document),
                                                                 mapping)
                                     != NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (page), "mapping.backfill",
                                 find_dated_target (mapping) != NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (page), "mapping.infer",
                                 !mr_document_is_read_only (document));
}
