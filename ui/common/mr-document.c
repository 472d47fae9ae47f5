#include "common/mr-document.h"

#include "edit/mr-successor.h"

/* How often to look for what other processes have saved. */
#define REFRESH_INTERVAL_MS 400

struct _MrDocument
{
  GObject parent_instance;
  MrWorkspace *workspace;
  MrProject *announced; /* the project as of the last `changed` */
  GHashTable *analyses; /* mapping -> MrAnalysis */
  const char *context;  /* interned */
  gboolean unreadable;
  guint holds;
  guint timer;
};

enum
{
  PROP_CONTEXT = 1,
  PROP_BUSY,
  N_PROPS,
};

enum
{
  CHANGED,
  RENAMED,
  REMOVED,
  SHOW,
  MESSAGE,
  ACTIVITY,
  FLUSH,
  N_SIGNALS,
};

static GParamSpec *properties[N_PROPS];
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (MrDocument, mr_document, G_TYPE_OBJECT)

static void
announce_successors (MrDocument *self, const GArray *changes)
{
  g_autoptr (GHashTable) successors = mr_changes_find_successors (changes);
  const MrObject *gone, *heir;
  const char *context = self->context;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, successors);
  while (g_hash_table_iter_next (&iter, (gpointer *) &gone, (gpointer *) &heir))
    {
      if (heir != NULL)
        g_signal_emit (self, signals[RENAMED], 0, gone->kind, gone->name, heir->name);
      else
        g_signal_emit (self, signals[REMOVED], 0, gone->kind, gone->name);
      if (gone->kind == MR_OBJECT_CONTEXT && g_str_equal (gone->name, self->context))
        context = heir != NULL ? heir->name : MR_DEFAULT_CONTEXT;
    }
  mr_document_set_context (self, context);
}

/* Passes @result through. A call that failed may still have picked up others' changes. */
static gboolean
announce (MrDocument *self, gboolean result)
{
  g_autoptr (MrProject) before = NULL;
  g_autoptr (MrProject) after = NULL;
  g_autoptr (GHashTable) stale = NULL;
  g_autoptr (GArray) changes = NULL;

  if (self->announced == mr_document_get_project (self))
    return result;
  before = self->announced;
  after = mr_project_ref (mr_document_get_project (self));
  self->announced = mr_project_ref (after);
  changes = mr_project_diff (before, after);
  /* The old analyses outlive the handlers, which may still look at what they last showed. */
  stale = self->analyses;
  self->analyses = g_hash_table_new_similar (stale);
  announce_successors (self, changes);
  g_signal_emit (self, signals[CHANGED], 0);
  return result;
}

static gboolean
refresh (gpointer data)
{
  MrDocument *self = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) changes = mr_workspace_refresh (self->workspace, &error);

  if (error != NULL && !self->unreadable)
    mr_document_notify (self, error->message);
  self->unreadable = error != NULL;
  return announce (self, G_SOURCE_CONTINUE);
}

static void
mr_document_finalize (GObject *object)
{
  MrDocument *self = MR_DOCUMENT (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_hash_table_unref (self->analyses);
  mr_project_unref (self->announced);
  mr_workspace_free (self->workspace);
  G_OBJECT_CLASS (mr_document_parent_class)->finalize (object);
}

static void
mr_document_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_CONTEXT)
    g_value_set_string (value, MR_DOCUMENT (object)->context);
  else
    g_value_set_boolean (value, mr_document_is_busy (MR_DOCUMENT (object)));
}

static void
mr_document_class_init (MrDocumentClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  object_class->finalize = mr_document_finalize;
  object_class->get_property = mr_document_get_property;

  properties[PROP_CONTEXT] = g_param_spec_string ("context", NULL, NULL, MR_DEFAULT_CONTEXT, flags);
  properties[PROP_BUSY] = g_param_spec_boolean ("busy", NULL, NULL, FALSE, flags);
  g_object_class_install_properties (object_class, N_PROPS, properties);

  signals[CHANGED] = g_signal_new ("changed", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
  signals[RENAMED] = g_signal_new ("renamed", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 3, G_TYPE_INT, G_TYPE_STRING, G_TYPE_STRING);
  signals[REMOVED] = g_signal_new ("removed", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 2, G_TYPE_INT, G_TYPE_STRING);
  signals[SHOW] =
      g_signal_new ("show", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                    4, G_TYPE_INT, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_INT);
  signals[ACTIVITY] = g_signal_new ("activity", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                    NULL, G_TYPE_NONE, 0);
  signals[FLUSH] = g_signal_new ("flush", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0,
                                 g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 0);
  signals[MESSAGE] = g_signal_new ("message", MR_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
mr_document_init (MrDocument *self)
{
  self->context = g_intern_static_string (MR_DEFAULT_CONTEXT);
  self->analyses =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_analysis_unref);
}

MrDocument *
mr_document_new (MrWorkspace *workspace)
{
  MrDocument *self = g_object_new (MR_TYPE_DOCUMENT, NULL);

  self->workspace = workspace;
  self->announced = mr_project_ref (mr_workspace_get_project (workspace));
  if (!mr_workspace_is_read_only (workspace))
    self->timer = g_timeout_add (REFRESH_INTERVAL_MS, refresh, self);
  return self;
}

const MrProject *
mr_document_get_project (MrDocument *self)
{
  return mr_workspace_get_project (self->workspace);
}

const char *
mr_document_get_path (MrDocument *self)
{
  return mr_workspace_get_path (self->workspace);
}

const char *
mr_document_get_history_path (MrDocument *self)
{
  return mr_workspace_get_history_path (self->workspace);
}

gboolean
mr_document_is_read_only (MrDocument *self)
{
  return mr_workspace_is_read_only (self->workspace);
}

MrEdit *
mr_document_edit (MrDocument *self, const char *label)
{
  return mr_edit_new (mr_document_get_project (self), label);
}

gboolean
mr_document_apply (MrDocument *self, MrEdit *edit, GError **error)
{
  return announce (self, mr_workspace_apply (self->workspace, edit, error));
}

gboolean
mr_document_commit (MrDocument *self, MrEdit *edit, const GError *error)
{
  g_autoptr (GError) own_error = NULL;

  if (error == NULL && mr_document_apply (self, edit, &own_error))
    return TRUE;
  mr_document_notify (self, error != NULL ? error->message : own_error->message);
  return FALSE;
}

gboolean
mr_document_apply_projects (MrDocument *self, const MrProject *before, const MrProject *after,
                            const char *label, GError **error)
{
  return announce (self,
                   mr_workspace_apply_projects (self->workspace, before, after, label, error));
}

const char *
mr_document_get_undo_label (MrDocument *self, MrUndoDirection direction)
{
  return mr_workspace_get_undo_label (self->workspace, direction);
}

gboolean
mr_document_undo (MrDocument *self, MrUndoDirection direction, GError **error)
{
  return announce (self, direction == MR_UNDO ? mr_workspace_undo (self->workspace, error)
                                              : mr_workspace_redo (self->workspace, error));
}

gboolean
mr_document_import (MrDocument *self, const char *folder, char **out_notice, GError **error)
{
  return announce (self, mr_workspace_import (self->workspace, folder, out_notice, error));
}

const char *
mr_document_get_context (MrDocument *self)
{
  return self->context;
}

void
mr_document_set_context (MrDocument *self, const char *context)
{
  const char *interned = g_intern_string (context != NULL ? context : MR_DEFAULT_CONTEXT);

  if (interned == self->context)
    return;
  self->context = interned;
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_CONTEXT]);
}

MrRunOptions
mr_document_get_run_options (MrDocument *self)
{
  return (MrRunOptions){
    .context = self->context,
    .history = g_intern_string (mr_document_get_history_path (self)),
  };
}

MrAnalysis *
mr_document_get_analysis (MrDocument *self, const char *mapping)
{
  const MrProject *project = mr_document_get_project (self);
  const MrMapping *object = mr_project_get (project, MR_OBJECT_MAPPING, mapping);
  MrAnalysis *analysis = g_hash_table_lookup (self->analyses, mapping);

  if (analysis == NULL && object != NULL)
    {
      analysis = mr_analysis_new (project, object);
      g_hash_table_insert (self->analyses, g_strdup (mapping), analysis);
    }
  return analysis;
}

void
mr_document_hold (MrDocument *self)
{
  if (self->holds++ == 0)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
  g_signal_emit (self, signals[ACTIVITY], 0);
}

void
mr_document_release (MrDocument *self)
{
  g_return_if_fail (self->holds > 0);

  g_signal_emit (self, signals[ACTIVITY], 0);
  if (--self->holds == 0)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
}

gboolean
mr_document_is_busy (MrDocument *self)
{
  return self->holds > 0;
}

void
mr_document_show (MrDocument *self, MrObjectKind kind, const char *name, const char *component,
                  int item)
{
  g_signal_emit (self, signals[SHOW], 0, kind, name, component, item);
}

void
mr_document_notify (MrDocument *self, const char *text)
{
  g_signal_emit (self, signals[MESSAGE], 0, text);
}

gboolean
mr_document_flush (MrDocument *self)
{
  gboolean unsaved = FALSE;

  g_signal_emit (self, signals[FLUSH], 0, &unsaved);
  return !unsaved;
}

gboolean
mr_document_prepare_run (MrDocument *self)
{
  gboolean saved = mr_document_flush (self);

  if (!saved)
    mr_document_notify (self, _ ("Nothing was run. First correct or apply what you have typed."));
  return saved;
}
