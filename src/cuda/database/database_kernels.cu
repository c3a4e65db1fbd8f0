#include "cuda/database/device_kernels.cuh"

namespace hpp::detail::inline database {

void fillTilesOnDevice(Stream stream, const TiledSeries<3, 9>& series) { fillTiles(stream, series); }

template struct DeviceKernels<SeriesResponder<float>>;
template struct DeviceKernels<SeriesResponder<double>>;
template struct DeviceKernels<TableResponder<float>>;
template struct DeviceKernels<TableResponder<double>>;

}  // namespace hpp::detail::inline database
