#include "base/mr-error.h"

G_DEFINE_QUARK (millrace, mr_error)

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
