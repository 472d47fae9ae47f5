/* Capture from PostgreSQL's log, through logical decoding. */
#pragma once

#include "drivers/mr-log.h"

extern const MrLogDriver mr_postgresql_log_driver;
