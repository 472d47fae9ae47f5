/* The parts of a URL that a form asks for. */
#include "drivers/mariadb/mr-mariadb.h"
#include "drivers/mr-address.h"

static const MrAddressChoice encrypting[] = {
  { "", N_ ("To other computers, or with a certificate") },
  { "1", N_ ("Always") },
  { "0", N_ ("Never") },
  { 0 },
};

static const MrAddressChoice verifying[] = {
  { "", N_ ("On other computers, or with an authority") },
  { "1", N_ ("Always") },
  { "0", N_ ("Never") },
  { 0 },
};

static const MrAddressField fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "127.0.0.1" },
  { MR_ADDRESS_PORT, N_ ("Port"), "3306" },
  { MR_ADDRESS_PATH, N_ ("Database") },
  { MR_ADDRESS_USER, N_ ("User") },
  { "ssl", N_ ("Encrypt"), .choices = encrypting, .is_for_tls = TRUE },
  { "ssl-verify-server-cert", N_ ("Check the Server"), .choices = verifying, .is_for_tls = TRUE },
  { "ssl-ca", N_ ("Authority’s Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "ssl-cert", N_ ("Your Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "ssl-key", N_ ("Your Key"), .is_file = TRUE, .is_for_tls = TRUE },
  { 0 },
};

const MrAddressForm mr_mariadb_form = { fields, .password_file = "~/.my.cnf" };
