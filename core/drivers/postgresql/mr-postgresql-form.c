/* The parts of a URL that a form asks for. */
#include "drivers/mr-address.h"
#include "drivers/postgresql/mr-postgresql.h"

static const MrAddressChoice modes[] = {
  { "", N_ ("To other computers; check certificate and name") },
  { "prefer", N_ ("If the server offers it") },
  { "require", N_ ("Always") },
  { "verify-ca", N_ ("Always; check the certificate") },
  { "verify-full", N_ ("Always; check certificate and name") },
  { "disable", N_ ("Never") },
  { 0 },
};

static const MrAddressField fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "localhost" },
  { MR_ADDRESS_PORT, N_ ("Port"), "5432" },
  { MR_ADDRESS_PATH, N_ ("Database") },
  { MR_ADDRESS_USER, N_ ("User") },
  { "sslmode", N_ ("Encrypt"), .choices = modes, .is_for_tls = TRUE },
  { "sslrootcert", N_ ("Authority’s Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "sslcert", N_ ("Your Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "sslkey", N_ ("Your Key"), .is_file = TRUE, .is_for_tls = TRUE },
  { 0 },
};

const MrAddressForm mr_postgresql_form = { fields, .password_file = "~/.pgpass" };
