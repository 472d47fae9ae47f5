#include "drivers/mr-address.h"

#include "base/mr-names.h"
#include "base/mr-secret.h"

/* A ${VARIABLE} must stay as it is. */
#define KEPT "${}"
#define URL_PARTS                                                                                  \
  "^(?://)?(?:([^/?]*)@)?([^/?]*?)(?::(\\d*|\\$\\{\\w+\\}))?(?:/([^?]*))?(?:\\?(.*))?$"
#define PAIR "\\s*(?:([^=;]*?)\\s*=\\s*)?(?:\\{((?:[^}]|\\}\\})*)\\}\\s*(?=;|$)|([^;]*));?"

struct _MrAddress
{
  const MrDriver *driver;
  GPtrArray *names, *values; /* in the order of the URL */
  char *password;
};

static gboolean
has_pairs (const MrAddress *self)
{
  return self->driver->address->first_key != NULL;
}

const char *
mr_address_get (const MrAddress *self, const char *field)
{
  int index = mr_name_find (self->names, NULL, field);

  return index >= 0 ? self->values->pdata[index] : "";
}

void
mr_address_set (MrAddress *self, const char *field, const char *value)
{
  int index = mr_name_find (self->names, NULL, field);

  if (index >= 0)
    {
      mr_set_string ((char **) &self->values->pdata[index], value);
      return;
    }
  g_ptr_array_add (self->names, g_strdup (field));
  g_ptr_array_add (self->values, g_strdup (value));
}

const char *
mr_address_get_password (const MrAddress *self)
{
  return self->password != NULL ? self->password : "";
}

void
mr_address_set_password (MrAddress *self, const char *password)
{
  mr_set_string (&self->password, *password != '\0' ? password : NULL);
}

const char *
mr_address_get_secret (const MrAddress *self)
{
  return self->password != NULL && !mr_secret_is_variable (self->password) ? self->password : NULL;
}

const char *
mr_address_get_subject (const MrAddress *self)
{
  return mr_address_get (self,
                         has_pairs (self) ? self->driver->address->first_key : MR_ADDRESS_PATH);
}

/* Text that is badly escaped is taken as it stands. */
static char *
unescape (const char *text)
{
  g_autofree char *plain = g_uri_unescape_string (text, NULL);

  return g_strdup (plain != NULL && g_utf8_validate (plain, -1, NULL) ? plain : text);
}

static void
set_escaped (MrAddress *self, const char *field, const char *text)
{
  g_autofree char *value = unescape (text != NULL ? text : "");

  mr_address_set (self, field, value);
}

static void
parse_url (MrAddress *self, const char *address)
{
  static const char *const parts[] = { MR_ADDRESS_USER, MR_ADDRESS_HOST, MR_ADDRESS_PORT,
                                       MR_ADDRESS_PATH };
  g_autoptr (GRegex) regex = g_regex_new (URL_PARTS, G_REGEX_DOTALL, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *query = NULL;
  g_auto (GStrv) options = NULL;

  if (!g_regex_match (regex, address, 0, &match))
    return;
  for (int i = 0; i < (int) G_N_ELEMENTS (parts); i++)
    {
      g_autofree char *text = g_match_info_fetch (match, i + 1);

      set_escaped (self, parts[i], text);
    }
  query = g_match_info_fetch (match, G_N_ELEMENTS (parts) + 1);
  options = g_strsplit (query != NULL ? query : "", "&", -1);
  for (guint i = 0; options[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (options[i], "=", 2);

      if (pair[0] != NULL)
        set_escaped (self, pair[0], pair[1]);
    }
}

static void
parse_pairs (MrAddress *self, const char *address)
{
  g_autoptr (GRegex) regex = g_regex_new (PAIR, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, address, G_REGEX_MATCH_NOTEMPTY, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *key = g_match_info_fetch (match, 1);
      g_autofree char *braced = g_match_info_fetch (match, 2);
      g_autofree char *plain = g_match_info_fetch (match, 3);
      gboolean is_plain = plain != NULL && *plain != '\0';
      g_autoptr (GString) value = g_string_new (is_plain ? g_strchomp (plain) : braced);

      if (!is_plain)
        g_string_replace (value, "}}", "}", 0);
      if (*key != '\0' || self->names->len == 0)
        mr_address_set (self, *key != '\0' ? key : self->driver->address->first_key, value->str);
    }
}

static void
parse (MrAddress *self, const char *url)
{
  g_autofree char *probe = g_strconcat (url, ".", NULL);
  const char *address =
      mr_driver_for_url (probe, NULL) == self->driver ? strchr (url, ':') + 1 : url;
  g_autofree char *password = NULL;
  gboolean escaped;
  g_autofree char *rest = mr_secret_split (address, &password, &escaped);

  if (password != NULL)
    self->password = escaped ? unescape (password) : g_strdup (password);
  if (has_pairs (self))
    parse_pairs (self, rest);
  else
    parse_url (self, rest);
}

MrAddress *
mr_address_new (const MrDriver *driver, const char *url)
{
  MrAddress *self = g_new0 (MrAddress, 1);

  self->driver = driver;
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->values = g_ptr_array_new_with_free_func (g_free);
  if (url != NULL)
    parse (self, url);
  for (const MrAddressField *field = driver->address->fields; url == NULL && field->name != NULL;
       field++)
    mr_address_set (self, field->name, field->initial != NULL ? field->initial : "");
  return self;
}

void
mr_address_free (MrAddress *self)
{
  g_ptr_array_unref (self->names);
  g_ptr_array_unref (self->values);
  g_free (self->password);
  g_free (self);
}

static const char *
get_variable (const MrAddress *self)
{
  return mr_address_get_secret (self) == NULL ? self->password : NULL;
}

static void
append_part (GString *url, const char *before, const char *value, const char *kept)
{
  if (*value == '\0')
    return;
  g_string_append (url, before);
  g_string_append_uri_escaped (url, value, kept, FALSE);
}

static void
append_url (GString *url, const MrAddress *self)
{
  const char *host = mr_address_get (self, MR_ADDRESS_HOST);
  gboolean bare_ipv6 = strchr (host, ':') != NULL && g_hostname_is_ip_address (host);
  const char *separator = "?";

  g_string_append (url, "//");
  /* Escaped, a user:password would get past the check for secrets. */
  append_part (url, "", mr_address_get (self, MR_ADDRESS_USER), KEPT ":");
  if (get_variable (self) != NULL)
    g_string_append_printf (url, ":%s", get_variable (self));
  if (!g_str_has_suffix (url->str, "//"))
    g_string_append_c (url, '@');
  append_part (url, bare_ipv6 ? "[" : "", host, KEPT "[]:,");
  g_string_append (url, bare_ipv6 ? "]" : "");
  append_part (url, ":", mr_address_get (self, MR_ADDRESS_PORT), KEPT);
  append_part (url, "/", mr_address_get (self, MR_ADDRESS_PATH), KEPT);
  for (guint i = 0; i < self->names->len; i++)
    {
      const char *name = self->names->pdata[i];
      const char *value = self->values->pdata[i];

      if (*name == ':' || *value == '\0')
        continue;
      g_string_append_printf (url, "%s%s", separator, name);
      append_part (url, "=", value, KEPT "/,");
      separator = "&";
    }
}

static void
append_pair (GString *url, const char *key, const char *value)
{
  g_autoptr (GString) text = g_string_new (value);
  gboolean braced = strpbrk (value, "; =") != NULL || *value == '{';

  if (!g_str_has_suffix (url->str, ":"))
    g_string_append_c (url, ';');
  if (braced)
    g_string_replace (text, "}", "}}", 0);
  g_string_append_printf (url, braced ? "%s={%s}" : "%s=%s", key, text->str);
}

static void
append_pairs (GString *url, const MrAddress *self)
{
  const char *first = mr_address_get_subject (self);
  gboolean bare = strpbrk (first, ";=:@") == NULL;

  g_string_append (url, bare ? first : "");
  for (guint i = 0; i < self->names->len; i++)
    if (*(const char *) self->values->pdata[i] != '\0'
        && !(bare && self->values->pdata[i] == first))
      append_pair (url, self->names->pdata[i], self->values->pdata[i]);
  if (get_variable (self) != NULL)
    append_pair (url, "PWD", get_variable (self));
}

char *
mr_address_dup_url (const MrAddress *self)
{
  GString *url = g_string_new (self->driver->technology);

  g_string_append_c (url, ':');
  if (has_pairs (self))
    append_pairs (url, self);
  else
    append_url (url, self);
  return g_string_free (url, FALSE);
}
