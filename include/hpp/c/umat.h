/* A user material in Abaqus' convention (docs/umat.md). Fortran calls it as HPP_UMAT. */
#ifndef HPP_C_UMAT_H
#define HPP_C_UMAT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any number of threads may call it. A fault in the set-up ends the process with a message and status 2. A
   point that fails asks for a smaller increment through pnewdt, and spoils stress and statev[0]. */
void hpp_umat_(double* stress, double* statev, double* ddsdde, double* sse, double* spd, double* scd,
               double* rpl, double* ddsddt, double* drplde, double* drpldt, const double* stran,
               const double* dstran, const double* time, const double* dtime, const double* temp,
               const double* dtemp, const double* predef, const double* dpred, const char* cmname,
               const int* ndi, const int* nshr, const int* ntens, const int* nstatv, const double* props,
               const int* nprops, const double* coords, const double* drot, double* pnewdt,
               const double* celent, const double* dfgrd0, const double* dfgrd1, const int* noel,
               const int* npt, const int* layer, const int* kspt, const int* jstep, const int* kinc,
               size_t cmname_length);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
