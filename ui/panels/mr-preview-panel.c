#include "panels/mr-preview-panel.h"

struct _MrPreviewPanel
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (MrPreviewPanel, mr_preview_panel, ADW_TYPE_BIN)

static void
mr_preview_panel_class_init (MrPreviewPanelClass *klass)
{
}

static void
mr_preview_panel_init (MrPreviewPanel *self)
{
}

GtkWidget *
mr_preview_panel_new (MrDocument *document)
{
  return g_object_new (MR_TYPE_PREVIEW_PANEL, NULL);
}

void
mr_preview_panel_show (MrPreviewPanel *self, const char *mapping, const char *component)
{
}
