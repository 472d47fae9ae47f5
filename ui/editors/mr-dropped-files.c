#include "editors/mr-dropped-files.h"

void
mr_add_dropped_files (GtkWidget *parent, MrDocument *document, GSList *files)
{
}
