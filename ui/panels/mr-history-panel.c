#include "panels/mr-history-panel.h"

struct _MrHistoryPanel
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (MrHistoryPanel, mr_history_panel, ADW_TYPE_BIN)

static void
mr_history_panel_class_init (MrHistoryPanelClass *klass)
{
}

static void
mr_history_panel_init (MrHistoryPanel *self)
{
}

GtkWidget *
mr_history_panel_new (MrDocument *document)
{
  return g_object_new (MR_TYPE_HISTORY_PANEL, NULL);
}

void
mr_history_panel_set_mapping (MrHistoryPanel *self, const char *name)
{
}
