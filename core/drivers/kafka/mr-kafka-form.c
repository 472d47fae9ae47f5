/* The parts of a URL that a form asks for. */
#include "drivers/kafka/mr-kafka.h"
#include "drivers/mr-address.h"

static const MrAddressChoice protocols[] = {
  { "", N_ ("If a user or a certificate is given") },
  { "ssl", N_ ("Always, without a login") },
  { "sasl_plaintext", N_ ("Never, even with a login") },
  { 0 },
};

static const MrAddressChoice mechanisms[] = {
  { "", "PLAIN" },
  { "SCRAM-SHA-256", "SCRAM-SHA-256" },
  { "SCRAM-SHA-512", "SCRAM-SHA-512" },
  { 0 },
};

static const MrAddressField fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "localhost" },
  { MR_ADDRESS_PORT, N_ ("Port"), "9092" },
  { MR_ADDRESS_USER, N_ ("User") },
  { "security.protocol", N_ ("Encrypt"), .choices = protocols, .is_for_tls = TRUE },
  { "sasl.mechanism", N_ ("Login Method"), .choices = mechanisms, .is_for_tls = TRUE },
  { "ssl.ca.location", N_ ("Authority’s Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "ssl.certificate.location", N_ ("Your Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "ssl.key.location", N_ ("Your Key"), .is_file = TRUE, .is_for_tls = TRUE },
  { 0 },
};

const MrAddressForm mr_kafka_form = { fields };
