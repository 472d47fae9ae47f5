#include "panels/mr-run-button.h"

struct _MrRunButton
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (MrRunButton, mr_run_button, ADW_TYPE_BIN)

static void
mr_run_button_class_init (MrRunButtonClass *klass)
{
}

static void
mr_run_button_init (MrRunButton *self)
{
}

GtkWidget *
mr_run_button_new (MrDocument *document)
{
  return g_object_new (MR_TYPE_RUN_BUTTON, NULL);
}

void
mr_run_button_set_mapping (MrRunButton *self, const char *name)
{
}
