/* Any database that has an ODBC driver. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_odbc_driver;
extern const MrAddressForm mr_odbc_form;
