/* From a driver's diagnostics to an error. */
#include "drivers/odbc/mr-odbc-session.h"

#include "base/mr-secret.h"
#include "drivers/mr-location.h"

#define MESSAGE_SIZE 2048

typedef struct
{
  const char *state; /* the start of an SQLSTATE */
  const char
      *words; /* (nullable): in the message, in lower case, for drivers whose states are vague */
  MrError code;
  const char *remedy;
} Cause;

#define DUPLICATE                                                                                  \
  N_ ("Make the rows' keys differ. The database may take texts that differ only in letter case "   \
      "or in trailing blanks for the same; if so, give the column a binary collation.")
#define LOCKED N_ ("Try again when the other writer is done, or raise MILLRACE_LOCK_WAIT.")
#define NO_DRIVER                                                                                   \
  N_ ("“odbcinst -q -s” lists the data sources, and “odbcinst -q -d” the drivers that are " \
      "installed.")
#define LOGIN                                                                                      \
  N_ ("Check the user, and give the password as PWD=${VARIABLE} in the URL, or in odbc.ini.")

static const Cause causes[] = {
  { "23505", NULL, MR_ERROR_DUPLICATE, DUPLICATE },
  { "23", "duplicate", MR_ERROR_DUPLICATE, DUPLICATE },
  { "", "unique constraint", MR_ERROR_DUPLICATE, DUPLICATE },
  { "23", NULL, MR_ERROR_CONSTRAINT },
  { "40002", NULL, MR_ERROR_CONSTRAINT },
  { "HY", "constraint failed", MR_ERROR_CONSTRAINT },
  { "22", NULL, MR_ERROR_MISFIT,
    N_ ("Give the column a type that holds the value, or change it.") },
  { "42S02", NULL, MR_ERROR_NOT_FOUND },
  { "42P01", NULL, MR_ERROR_NOT_FOUND },
  { "HY", "no such table", MR_ERROR_NOT_FOUND },
  { "42S22", NULL, MR_ERROR_DRIFT },
  { "42703", NULL, MR_ERROR_DRIFT },
  { "42501", NULL, MR_ERROR_REFUSED, N_ ("Have that right granted to the connection's user.") },
  { "28", NULL, MR_ERROR_REFUSED, LOGIN },
  { "08", "password", MR_ERROR_REFUSED, LOGIN },
  { "HYT", NULL, MR_ERROR_BUSY, LOCKED },
  { "57014", NULL, MR_ERROR_BUSY, LOCKED },
  { "70100", NULL, MR_ERROR_BUSY, LOCKED },
  { "HY", "is locked", MR_ERROR_BUSY, LOCKED },
  { "HY", "lock wait timeout", MR_ERROR_BUSY, LOCKED },
  { "08", NULL, MR_ERROR_TRANSIENT, N_ ("Check the URL, and that the server is up.") },
  { "57P0", NULL, MR_ERROR_TRANSIENT },
  { "40", NULL, MR_ERROR_TRANSIENT, N_ ("Run it again.") },
  { "IM", NULL, MR_ERROR_INVALID, NO_DRIVER },
  { "01000", "can't open lib", MR_ERROR_INVALID, NO_DRIVER },
};

static Cause
find_cause (const MrOdbc *self, const char *state, const char *message)
{
  g_autofree char *lower = g_ascii_strdown (message, -1);

  for (gsize i = 0; i < G_N_ELEMENTS (causes); i++)
    if (g_str_has_prefix (state, causes[i].state)
        && (causes[i].words == NULL || strstr (lower, causes[i].words) != NULL))
      return causes[i];
  if (self->connected)
    return (Cause){ .code = MR_ERROR_FAILED };
  return (Cause){ .code = MR_ERROR_IO,
                  .remedy = N_ ("Check the URL, and that the database is there.") };
}

/* Each layer puts its name before a message, and some add lines of their own. */
static char *
tidy (const MrOdbc *self, const char *message)
{
  g_autofree char *safe = mr_secret_scrub (message, self->session.location->password);
  g_autoptr (GRegex) noise = g_regex_new ("^(?:\\[[^\\]]*\\])*\\s*(?:ERROR: +)?|[.;\\s]*(?:Error "
                                          "while \\w+ (?:the query|parameters))?$",
                                          0, 0, NULL);
  g_autoptr (GRegex) breaks = g_regex_new ("\\s*\\n\\s*", 0, 0, NULL);
  g_autofree char *line = g_regex_replace_literal (breaks, safe, -1, 0, " ", 0, NULL);

  return g_regex_replace_literal (noise, line, -1, 0, "", 0, NULL);
}

gboolean
mr_odbc_fail (const MrOdbc *self, SQLSMALLINT type, SQLHANDLE handle, GError **error)
{
  char state[SQL_SQLSTATE_SIZE + 1] = "HY000";
  char message[MESSAGE_SIZE] = "";
  g_autofree char *text = NULL;
  SQLINTEGER number;
  SQLSMALLINT length;
  Cause cause;

  if (!mr_check_cancelled (self->session.cancellable, error))
    return FALSE;
  /* Warnings may come first. */
  for (SQLSMALLINT i = 1;
       SQL_SUCCEEDED (SQLGetDiagRec (type, handle, i, (SQLCHAR *) state, &number,
                                     (SQLCHAR *) message, sizeof message, &length))
       && g_str_has_prefix (state, "01") && i < G_MAXINT8;
       i++)
    continue;
  text = tidy (self, *message != '\0' ? message : _ ("its driver failed and gave no reason"));
  cause = find_cause (self, state, text);
  if (self->verifies && !self->connected
      && g_regex_match_simple ("SSL|TLS|certificate", text, 0, 0))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” leads to another computer, which did not prove who it is: "
                       "%s. Give the driver its authority's certificate, or if you trust the "
                       "network, choose another value for %s in the URL."),
                    self->session.location->connection, text, self->product->to_verify);
  if (g_strcmp0 (cause.remedy, LOGIN) == 0)
    mr_location_tell_refusal (self->session.location);
  return mr_fail (error, cause.code,
                  self->connected ? _ ("Connection “%s”: %s (SQLSTATE %s).%s%s")
                                  : _ ("Cannot connect to “%s”: %s (SQLSTATE %s).%s%s"),
                  self->session.location->connection, text, state, cause.remedy != NULL ? " " : "",
                  cause.remedy != NULL ? _ (cause.remedy) : "");
}
