/* The parts of a URL that a form asks for. */
#include "drivers/mr-address.h"
#include "drivers/rabbitmq/mr-rabbitmq.h"

static const MrAddressField plain_fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "localhost" },
  { MR_ADDRESS_PORT, N_ ("Port"), "5672" },
  { MR_ADDRESS_PATH, N_ ("Virtual Host") },
  { MR_ADDRESS_USER, N_ ("User") },
  { 0 },
};

static const MrAddressField tls_fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "localhost" },
  { MR_ADDRESS_PORT, N_ ("Port"), "5671" },
  { MR_ADDRESS_PATH, N_ ("Virtual Host") },
  { MR_ADDRESS_USER, N_ ("User") },
  { "cacertfile", N_ ("Authority’s Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "certfile", N_ ("Your Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { "keyfile", N_ ("Your Key"), .is_file = TRUE, .is_for_tls = TRUE },
  { 0 },
};

const MrAddressForm mr_rabbitmq_form = { plain_fields };
const MrAddressForm mr_rabbitmq_tls_form = { tls_fields };
