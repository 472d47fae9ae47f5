#include "run/mr-notice.h"

void
mr_notice (const MrRunOptions *options, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list arguments;

  if (options->callbacks.notice == NULL)
    return;
  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  options->callbacks.notice (message, options->callbacks.data);
}
