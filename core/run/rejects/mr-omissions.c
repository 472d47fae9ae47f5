#include "run/rejects/mr-omissions.h"

#include "run/load/mr-sessions-private.h"
#include "run/mr-notice.h"

static gboolean
sink_add (MrRejectSink *sink, const MrReject *reject, GError **error)
{
  MrOmissions *self = (MrOmissions *) sink;
  char *message;

  if (g_atomic_pointer_get (&self->message) != NULL)
    return TRUE;
  message =
      g_strdup_printf (_ ("The result leaves out the unreadable rows of “%s”, and so does any "
                          "total in it. The first is in “%s”, line %lld: %s."),
                       reject->datastore, reject->part, (long long) reject->line, reject->reason);
  if (!g_atomic_pointer_compare_and_exchange (&self->message, NULL, message))
    g_free (message);
  return TRUE;
}

static gboolean
sink_begin_part (MrRejectSink *sink, const char *datastore, const char *part)
{
  return TRUE;
}

static void
sink_list_parts (MrRejectSink *sink, const char *datastore, const GPtrArray *parts)
{
}

void
mr_omissions_init (MrOmissions *self)
{
  *self = (MrOmissions){ { sink_add, sink_begin_part, sink_list_parts } };
}

void
mr_omissions_tell (MrSessions *sessions)
{
  g_autofree char *message = g_atomic_pointer_exchange (&sessions->omissions.message, NULL);

  if (message != NULL)
    mr_sessions_notice (sessions, "%s", message);
}
