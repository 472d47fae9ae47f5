/* Making, renaming, copying and removing objects. */
#pragma once

#include "common/mr-document.h"

/* Each asks for a name, and says while it is typed what is wrong with it. @kind of a new object is
 * not a connection, datastore or module. */
void mr_object_ask_new (GtkWidget *parent, MrDocument *document, MrObjectKind kind);
void mr_object_ask_rename (GtkWidget *parent, MrDocument *document, MrObjectKind kind,
                           const char *name);
void mr_object_ask_duplicate (GtkWidget *parent, MrDocument *document, MrObjectKind kind,
                              const char *name);

/* Removes at once what nothing uses; otherwise names the users, and asks. */
void mr_object_ask_remove (GtkWidget *parent, MrDocument *document, MrObjectKind kind,
                           const char *name);
