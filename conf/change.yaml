# @package _global_
change:   # of the line's figures. From buffer to failure_cost_factor, also by name: {press: 2}
  crews: null
  buffer: null                # places after a station
  life_factor: null           # multiplies lives, and divides the rate of sudden failures
  repair_time_factor: null
  service_time_factor: null   # of services and overhauls
  failure_cost_factor: null
  cost_factor: null           # of failures, services, overhauls and moves alike
  stock: null                 # of every spare, or by name: {spindle: 2}
  sensor: null                # none or exact, in place of the noisy sensors, or by name
