sheared_channel_example = executable('sheared_channel', 'sheared_channel.cpp', dependencies: lb_dep)
