/* Apache Kafka. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_kafka_driver;
extern const MrAddressForm mr_kafka_form;
