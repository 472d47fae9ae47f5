/* Handing one message to a mail server. */
#pragma once

#include "base/mr-error.h"

typedef struct
{
  const char *url;         /* smtps://, or smtp://: STARTTLS, but for loopback and ?tls=off */
  const char *user;        /* (nullable): unset, it is @from */
  const char *password;    /* (nullable): it goes only over TLS, or to loopback */
  const char *certificate; /* (nullable): a PEM file of the authorities to trust */
  const char *from;
  GStrv to;
  const char *text; /* ASCII lines that end in CR LF, none of which starts with a dot */
} MrMail;

/* Blocks. Nothing is sent unless the server accepts every recipient. */
gboolean mr_smtp_send (const MrMail *mail, GCancellable *cancellable, GError **error);
