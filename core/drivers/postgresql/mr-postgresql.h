/* The driver for postgresql://USER@HOST:PORT/DATABASE, on libpq. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_postgresql_driver;
extern const MrAddressForm mr_postgresql_form;
extern const MrSyntax mr_postgresql_syntax;
