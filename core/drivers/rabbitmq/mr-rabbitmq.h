/* RabbitMQ, and other brokers of AMQP 0-9-1. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_rabbitmq_driver, mr_rabbitmq_tls_driver;
extern const MrAddressForm mr_rabbitmq_form;
extern const MrAddressForm mr_rabbitmq_tls_form;
