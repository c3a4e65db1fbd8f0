/* Rolls a polycrystal through the C interface: material_points CASE.toml */
#include <hpp/c/points.h>
#include <stdio.h>

int main(int count, char** arguments) {
  const double gradient[9] = {1e-3, 0, 0, 0, 0, 0, 0, 0, -1e-3};
  double stress[6];
  int32_t status = HPP_POINT_OK;
  hpp_points* points = NULL;
  int result = hpp_points_create(&points, count > 1 ? arguments[1] : "case.toml", 1, "cpu", NULL, 0);
  for (int step = 0; step < 20 && result == HPP_OK && status == HPP_POINT_OK; ++step) {
    result = hpp_points_update(points, HPP_VELOCITY_GRADIENT, gradient, 10, stress, NULL, &status);
    if (result == HPP_OK) result = hpp_points_commit(points);
  }
  hpp_points_destroy(points);
  if (result != HPP_OK) {
    fprintf(stderr, "%s\n", hpp_last_error());
    return result;
  }
  printf("s11 - s33 = %.1f MPa\n", stress[0] - stress[2]);
  return status != HPP_POINT_OK;
}
