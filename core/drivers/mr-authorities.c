#include "drivers/mr-authorities.h"

GTlsDatabase *
mr_authorities_load (const char *path, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GTlsCertificate) first = g_tls_certificate_new_from_file (absolute, &cause);
  GTlsDatabase *authorities = first != NULL ? g_tls_file_database_new (absolute, &cause) : NULL;

  if (authorities == NULL)
    mr_fail (error, MR_ERROR_IO, _ ("Cannot use the certificate “%s”: %s."), path, cause->message);
  return authorities;
}

gboolean
mr_host_is_loopback (const char *host)
{
  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host);

  return address != NULL ? g_inet_address_get_is_loopback (address)
                         : g_ascii_strcasecmp (host, "localhost") == 0;
}

const char *
mr_authorities_get_system_file (void)
{
  const char *chosen = g_getenv ("SSL_CERT_FILE");

  return chosen != NULL ? chosen : "/etc/ssl/certs/ca-certificates.crt";
}
