/* A scratch folder in which events stand as files, so that the file driver can read them. */
#pragma once

#include "drivers/mr-driver.h"

typedef struct _MrSpool MrSpool;

/* It takes the name, the zone and the home of @like. */
MrSpool *mr_spool_new (const MrSession *like, GError **error);
void mr_spool_free (MrSpool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSpool, mr_spool_free)

MrSession *mr_spool_get_session (MrSpool *self);
/* Adds @bytes to the file @name, which is made if it is missing. */
gboolean mr_spool_append (MrSpool *self, const char *name, const char *bytes, gsize length,
                          GError **error);
void mr_spool_empty (MrSpool *self);
/* Returns: (transfer full): @message without the folder's name. */
char *mr_spool_tidy (const MrSpool *self, const char *message);
