/* Takes the lines that are no JSON out of JSON Lines, before a parser can stumble over them. */
#pragma once

#include "drivers/document/mr-document.h"

typedef struct _MrLineScreen MrLineScreen;
typedef gboolean (*MrBadLineFunc) (gint64 line, const GString *text, gpointer data, GError **error);

/* It serves one document. @on_bad may be NULL. */
MrLineScreen *mr_line_screen_new (MrBadLineFunc on_bad, gpointer data);
void mr_line_screen_free (MrLineScreen *self);
/* Returns: (transfer none): the lines that @bytes complete, with the bad ones left empty. */
const GString *mr_line_screen_feed (MrLineScreen *self, const char *bytes, gsize length,
                                    gboolean last, GError **error);
