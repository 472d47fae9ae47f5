#include "editors/mr-connection-dialog.h"

void
mr_connection_dialog_present (GtkWidget *parent, MrDocument *document)
{
}
