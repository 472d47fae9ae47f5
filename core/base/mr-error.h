/* The one error domain. A message names the object, the cause and the remedy. */
#pragma once

#include <gio/gio.h>
#include <glib/gi18n.h>

#define MR_ERROR (mr_error_quark ())

typedef enum
{
  MR_ERROR_FAILED,
  MR_ERROR_USAGE,       /* a wrong command line: exit status 2 */
  MR_ERROR_NOT_FOUND,   /* an object, file or table that does not exist */
  MR_ERROR_UNLOADED,    /* a source that the mapping which fills it has not made yet */
  MR_ERROR_EXISTS,      /* a name that is taken */
  MR_ERROR_SYNTAX,      /* text that does not parse */
  MR_ERROR_INVALID,     /* a design that parses but cannot be right */
  MR_ERROR_MISFIT,      /* a value that does not fit its type, or makes an expression fail */
  MR_ERROR_DUPLICATE,   /* two rows under one key or unique index */
  MR_ERROR_CONSTRAINT,  /* any other constraint of a table */
  MR_ERROR_DRIFT,       /* a table or file that no longer matches its datastore */
  MR_ERROR_REFUSED,     /* a guard: ownership, scope, read-only */
  MR_ERROR_UNOWNED,     /* a target that a run may write only if it adopts it */
  MR_ERROR_MASS_DELETE, /* a load that needs deletes to be allowed */
  MR_ERROR_BUSY,        /* a lock that someone else holds */
  MR_ERROR_CONFLICT,    /* an edit to something that changed meanwhile */
  MR_ERROR_TRANSIENT,   /* a server that is down or a cut connection: time may cure it */
  MR_ERROR_DEADLOCK,    /* a transaction that was undone for another's sake, and can be repeated */
  MR_ERROR_IO,
  MR_ERROR_DAMAGED, /* a repository, database or file that cannot be read as such */
  MR_ERROR_LIMIT,   /* input past a stated limit */
  MR_ERROR_GAP,     /* changes that a log can no longer tell, so that a full sync is due */
  MR_ERROR_CANCELLED,
} MrError;

GQuark mr_error_quark (void);

/* Both set @error, for use as `return mr_fail (...)`. They return FALSE and NULL. */
gboolean mr_fail (GError **error, MrError code, const char *format, ...) G_GNUC_PRINTF (3, 4);
gpointer mr_fail_null (GError **error, MrError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Returns FALSE with MR_ERROR_CANCELLED once @cancellable, which may be NULL, is cancelled. */
gboolean mr_check_cancelled (GCancellable *cancellable, GError **error);
/* Makes @from (nullable) cancel @to. Returns: the handler for g_cancellable_disconnect(). */
gulong mr_relay_cancelling (GCancellable *from, GCancellable *to);

/* Where an error lies in a SELECT or a module, for an editor to mark. */
typedef struct
{
  guint line;     /* from 1; 0: unknown */
  int start, end; /* bytes; equal where only the line is known */
} MrTextPlace;

void mr_error_set_place (GError **error, MrTextPlace place);
MrTextPlace mr_error_get_place (const GError *error);
