/* One HTTP request, made directly: no proxy is used, and no redirect is followed. */
#pragma once

#include "base/mr-error.h"

#define MR_HTTP_MAX_ANSWER_MB 32

typedef struct
{
  const char *method;
  const char *url;
  const char *token;       /* (nullable): it goes only over TLS, or to loopback */
  const char *certificate; /* (nullable): a PEM file of the authorities to trust */
  const char *json;        /* (nullable): the body */
  const char *key;         /* (nullable): its Idempotency-Key */
} MrRequest;

/* Blocks. The body of the answer goes to @answer, unless that is NULL. Returns: the status, or 0.
 * An error names the host, but no other part of the URL. */
guint mr_http_send (const MrRequest *request, GString *answer, GCancellable *cancellable,
                    GError **error);
