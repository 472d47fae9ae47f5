/* Reads XML documents in by their schema, with the paths that the user picks. */
#pragma once

#include "common/mr-document.h"

/* @datastore (nullable) is one of @connection that comes of the documents already. */
void mr_schema_dialog_present (GtkWidget *parent, MrDocument *document, const char *connection,
                               const MrDatastore *datastore);
