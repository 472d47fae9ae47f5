#include "editors/mr-replicate-dialog.h"

void
mr_replicate_dialog_present (GtkWidget *parent, MrDocument *document)
{
}
