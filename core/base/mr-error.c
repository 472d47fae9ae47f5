#include "base/mr-error.h"

typedef MrTextPlace MrErrorPrivate;

static void
mr_error_private_init (MrErrorPrivate *place)
{
  *place = (MrTextPlace){ 0 };
}

static void
mr_error_private_copy (const MrErrorPrivate *place, MrErrorPrivate *copy)
{
  *copy = *place;
}

static void
mr_error_private_clear (MrErrorPrivate *place)
{
}

G_DEFINE_EXTENDED_ERROR (MrError, mr_error)

void
mr_error_set_place (GError **error, MrTextPlace place)
{
  if (error != NULL && *error != NULL && (*error)->domain == MR_ERROR)
    *mr_error_get_private (*error) = place;
}

MrTextPlace
mr_error_get_place (const GError *error)
{
  return error->domain == MR_ERROR ? *mr_error_get_private (error) : (MrTextPlace){ 0 };
}

gboolean
mr_fail (GError **error, MrError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (MR_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return FALSE;
}

gpointer
mr_fail_null (GError **error, MrError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (MR_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return NULL;
}

gboolean
mr_check_cancelled (GCancellable *cancellable, GError **error)
{
  if (g_cancellable_is_cancelled (cancellable))
    return mr_fail (error, MR_ERROR_CANCELLED, _ ("Stopped on request."));
  return TRUE;
}

static void
pass_on (GCancellable *from, gpointer to)
{
  g_cancellable_cancel (to);
}

gulong
mr_relay_cancelling (GCancellable *from, GCancellable *to)
{
  return from != NULL ? g_cancellable_connect (from, G_CALLBACK (pass_on), to, NULL) : 0;
}
