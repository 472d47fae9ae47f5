/* A file that appears whole or not at all. */
#pragma once

#include "base/mr-error.h"

typedef struct _MrOutput MrOutput;

/* Makes the folders that are missing. A @path that ends in .gz is compressed. */
MrOutput *mr_output_new (const char *path, GError **error);
/* Unless it was published, nothing of it is left, nor of the folders that it made. */
void mr_output_free (MrOutput *self);

gboolean mr_output_write (MrOutput *self, const char *bytes, gsize length, GError **error);
/* Ends the writing and waits for the disk. */
gboolean mr_output_finish (MrOutput *self, GError **error);
/* Gives the finished file a hidden name: the last step that needs room on the disk. */
gboolean mr_output_prepare (MrOutput *self, GError **error);
/* Puts the prepared file in the place of any old one. */
gboolean mr_output_publish (MrOutput *self, GError **error);
