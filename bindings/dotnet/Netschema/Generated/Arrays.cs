using System;

namespace Netschema.Generated
{
    /// <summary>Makes the defaults of long arrays.</summary>
    public static class Arrays
    {
        /// <summary>An array whose elements are each made anew, so that they share no collection.</summary>
        public static T[] Repeat<T>(int length, Func<T> make)
        {
            var array = new T[length];
            for (int index = 0; index < length; index++)
            {
                array[index] = make();
            }
            return array;
        }
    }
}
